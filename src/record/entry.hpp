// The values at the start or the end of a call, as JSON text and the bytes of their arrays.
//
// docs/recording-format.md defines the text, and python/viewbridge/_recording/values.py reads it.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "array/ownership.hpp"

namespace viewbridge::record {

enum class Container : std::uint8_t { list, tuple, dict };

/// An array that an entry describes.
struct Source {
  vb_array array;
  core::Holder holder;  // since a callback may resize the host's View
  bool is_hosts;        // and not inside a Python object
};

class Entry {
 public:
  explicit Entry(bool is_of_end) : is_of_end_(is_of_end) {}

  /// Whether its objects are results, and not arguments.
  bool is_of_end() const { return is_of_end_; }

  void add(const vb_argument& value);
  void add_all(const vb_argument* values, std::size_t count);
  void add_integer(std::int64_t value) { add_json(std::to_string(value)); }
  void add_real(double value);
  void add_text(std::string_view text);
  void add_json(std::string_view text) { text_.append(text) += ','; }
  /// Stands for an object that cannot be saved.
  void add_unrecorded(std::string_view type);
  /// An array inside a Python object. `module` is that of its class, or empty for a View.
  void add_foreign(const vb_array& array, std::string_view module);
  /// Adds only the place of an array's values.
  void add_values(const vb_array& array);

  /// A dict's keys and values take turns.
  void open(Container container);
  void close(Container container);

  std::string_view text() const { return text_; }
  std::size_t data_size() const { return data_size_; }
  /// Copies the arrays, in row-major order, into `data_size()` bytes.
  void copy_data(char* data) const;
  std::vector<Source> take_sources() { return std::move(sources_); }

 private:
  struct Copy {
    vb_array array;
    std::size_t offset;
  };

  void add_scalar(const vb_scalar& scalar);
  void add_array(const vb_array& array, bool is_out, std::string_view module, bool is_hosts);
  void add_axes(const std::int64_t* values, int count);
  void end_with(std::string_view ending);
  std::int64_t twin_of(const vb_array& array);

  bool is_of_end_;
  std::string text_;
  std::size_t data_size_ = 0;
  std::vector<Copy> copies_;
  std::vector<Source> sources_;
  std::multimap<const void*, std::size_t> by_address_;
};

}  // namespace viewbridge::record
