// The arguments of a call as one flat list, and the one rule for their names.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace viewbridge::call {

/// An argument, or an entry of a list or dict at any depth.
struct Node {
  vb_argument value;     // without its name
  const vb_named* name;  // its keyword or key, or null
  const vb_array* array;
  std::int32_t parent;  // its container's place in the list, or -1
  std::uint32_t index;  // in the call, or in that container

  bool is_out() const { return value.kind == VB_OUT_ARGUMENT; }
  bool is_group() const { return value.kind == VB_LIST_ARGUMENT || value.kind == VB_DICT_ARGUMENT; }
  std::string_view key() const { return {name->name, name->length}; }
};

class Arguments {
 public:
  /// Gives the array that a Python object stands for, or null.
  using ArrayOf = const vb_array* (*)(_object * object);

  Arguments() = default;
  explicit Arguments(const vb_call& call, ArrayOf array_of = nullptr) { read(call, array_of); }

  /// Refuses what no model could take, and completes the arrays. Used again, it allocates nothing.
  void read(const vb_call& call, ArrayOf array_of = nullptr);

  /// Each container comes just before its entries.
  const std::vector<Node>& nodes() const { return nodes_; }
  std::size_t array_count() const { return arrays_.size(); }
  const Node& array(std::size_t number) const { return nodes_[arrays_[number]]; }
  /// The argument that it is, or is in.
  const Node& root_of(const Node& node) const;

  /// `argument 2 ("humidity")` or `argument fields['qv'][0]`, for messages.
  std::string mention(const Node& node, const std::string& label) const;
  std::string mention(const Node& node) const;
  /// Appends `.qv.0`: the keys and indices that lead to it inside its argument.
  void append_entry_path(const Node& node, std::string& path) const;
  /// For each array, a distinct name: its keyword and keys, or else its label or its position.
  std::vector<std::string> field_names() const;

 private:
  void add_all(const vb_argument* items, std::uint32_t count, std::int32_t parent, int depth);
  void add(const vb_argument& item, std::uint32_t index, std::int32_t parent, int depth);
  void require_distinct_names(const vb_argument* items, std::uint32_t count, std::int32_t parent);
  [[noreturn]] void refuse(const Node& node, const std::string& text) const;

  const char* call_name_ = "";
  ArrayOf array_of_ = nullptr;
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> arrays_;
  std::vector<std::string_view> keys_;
};

void admit_any(vb_array& array);
/// Completes and checks an array that the headers have described.
inline void admit(vb_array& array) {
  if (array.space != VB_HOST_SPACE || array.data == nullptr) return admit_any(array);
  array.device = 0;
}

}  // namespace viewbridge::call
