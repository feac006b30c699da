#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "tools/listener.hpp"

namespace viewbridge::tools {

template <class T>
void append_bytes(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

/// Gives `value` with the first of `bytes` in place of its own, and removes those.
template <class T>
T take_bytes(std::string_view& bytes, T value) {
  bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
  bytes.remove_prefix(sizeof(T));
  return value;
}

/// An event that outlasts its callback, with copies of all that it points to.
class KeptEvent {
 public:
  explicit KeptEvent(const Event& original) : KeptEvent(original, nullptr) {}
  KeptEvent(KeptEvent&&) = default;

  /// Only this process can read these bytes.
  void append_to(std::string& bytes) const;
  static KeptEvent take_from(std::string_view& bytes);

  Event event;

 private:
  /// With `stored`, the pointers of `original` are stale, and their blocks come from there in turn.
  KeptEvent(const Event& original, std::string_view* stored);

  template <class T>
  T* keep(const T* values, std::size_t count);
  const VariableInfo* keep_info(const VariableInfo* original);
  void keep_variables(std::size_t position, std::size_t count);

  std::list<std::vector<char>> blocks_;
  std::string_view* stored_;  // only while it is constructed
};

}  // namespace viewbridge::tools
