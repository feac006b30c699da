#include "call/arguments.hpp"

#include <algorithm>
#include <map>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/ownership.hpp"
#include "device/order/ordering.hpp"

namespace viewbridge::call {
namespace {

constexpr int deepest = 64;

Node node_for(const vb_argument& item, std::uint32_t index, std::int32_t parent) {
  const bool has_name = item.kind == VB_NAMED_ARGUMENT && item.value != nullptr;
  const auto* name = has_name ? static_cast<const vb_named*>(item.value) : nullptr;
  return {has_name ? name->value : item, name, nullptr, parent, index};
}

}  // namespace

void admit_any(vb_array& array) {
  if (array.data == nullptr && core::element_count(array) != 0) {
    throw core::Refusal("the View has shape " + core::tuple_text(array.extents, array.rank) +
                        " but no memory. Allocate it first.");
  }
  if (array.space == VB_HOST_SPACE) {
    array.device = 0;
  } else {
    core::resolve_device(array);
  }
}

void Arguments::read(const vb_call& call, ArrayOf array_of) {
  call_name_ = call.name;
  array_of_ = array_of;
  nodes_.clear();
  arrays_.clear();
  add_all(call.arguments, call.argument_count, -1, 0);
}

void Arguments::refuse(const Node& node, const std::string& text) const {
  throw core::Refusal(call_name_ + (", " + mention(node)) + ": " + text);
}

void Arguments::require_distinct_names(const vb_argument* items, std::uint32_t count,
                                       std::int32_t parent) {
  const bool is_dict = parent >= 0 && nodes_[parent].value.kind == VB_DICT_ARGUMENT;
  keys_.clear();
  for (std::uint32_t index = 0; index < count; ++index) {
    const Node node = node_for(items[index], index, parent);
    if (node.name != nullptr) {
      keys_.push_back(node.key());
    } else if (is_dict || !keys_.empty()) {
      refuse(node,
             "expected a name, as for each entry of a dict and each argument after a named one.");
    }
  }
  std::sort(keys_.begin(), keys_.end());
  const auto twice = std::adjacent_find(keys_.begin(), keys_.end());
  for (std::uint32_t index = 0; twice != keys_.end(); ++index) {
    const Node node = node_for(items[index], index, parent);
    if (node.name != nullptr && node.key() == *twice) refuse(node, "it is given twice.");
  }
}

void Arguments::add_all(const vb_argument* items, std::uint32_t count, std::int32_t parent,
                        int depth) {
  require_distinct_names(items, count, parent);
  for (std::uint32_t index = 0; index < count; ++index) add(items[index], index, parent, depth);
}

void Arguments::add(const vb_argument& item, std::uint32_t index, std::int32_t parent, int depth) {
  Node& node = nodes_.emplace_back(node_for(item, index, parent));
  const auto [kind, value] = node.value;
  if (kind < VB_OBJECT_ARGUMENT || kind > VB_COMMUNICATOR_ARGUMENT ||
      (kind == VB_NAMED_ARGUMENT && value != nullptr)) {
    refuse(node,
           "expected a vb_argument_kind for a value, got the kind " + std::to_string(kind) + ".");
  }
  if (value == nullptr && kind != VB_NONE_ARGUMENT)
    refuse(node, "expected a value, got a null pointer.");
  if (kind == VB_ARRAY_ARGUMENT || kind == VB_OUT_ARGUMENT) {
    node.array = static_cast<vb_array*>(value);
    try {
      admit(*static_cast<vb_array*>(value));
    } catch (const core::Refusal& refusal) {
      refuse(node, refusal.what());
    }
    if (node.is_out() && node.array->readonly != 0) {
      refuse(node, "an out argument cannot be read-only. Pass one that is writable.");
    }
  } else if (kind == VB_OBJECT_ARGUMENT && array_of_ != nullptr) {
    node.array = array_of_(static_cast<_object*>(value));
  }
  const auto place = static_cast<std::int32_t>(nodes_.size() - 1);
  if (node.array != nullptr) arrays_.push_back(place);
  if (!node.is_group()) return;
  if (depth == deepest) refuse(root_of(node), "lists and dicts may be nested 64 deep at most.");
  const auto& group = *static_cast<const vb_group*>(value);
  add_all(group.items, group.count, place, depth + 1);
}

const Node& Arguments::root_of(const Node& node) const {
  const Node* root = &node;
  while (root->parent >= 0) root = &nodes_[root->parent];
  return *root;
}

std::string Arguments::mention(const Node& node, const std::string& label) const {
  std::string text;
  if (node.parent < 0) {
    text = "argument " +
           (node.name != nullptr ? std::string(node.key()) : std::to_string(node.index + 1));
  } else {
    text = mention(nodes_[node.parent], "") + '[' +
           (node.name != nullptr ? '\'' + std::string(node.key()) + '\''
                                 : std::to_string(node.index)) +
           ']';
  }
  return label.empty() ? text : text + " (\"" + label + "\")";
}

std::string Arguments::mention(const Node& node) const {
  return mention(node, node.array != nullptr ? core::label_of(*node.array) : "");
}

void Arguments::append_entry_path(const Node& node, std::string& path) const {
  if (node.parent < 0) return;
  append_entry_path(nodes_[node.parent], path);
  path += '.';
  node.name != nullptr ? path.append(node.key()) : path.append(std::to_string(node.index));
}

std::vector<std::string> Arguments::field_names() const {
  std::vector<std::string> paths(nodes_.size());
  std::vector<std::string> names;
  std::map<std::string, int> copies;
  for (const Node& node : nodes_) {
    std::string& path = paths[&node - nodes_.data()];
    if (node.parent >= 0) path = paths[node.parent];
    if (node.name != nullptr) {
      path.append(path.empty() ? "" : ".").append(node.key());
    } else if (!path.empty()) {
      path += '.' + std::to_string(node.index);
    }
    if (node.array == nullptr) continue;
    std::string name = !path.empty() ? path : core::label_of(*node.array);
    if (name.empty()) {
      name = "argument" + std::to_string(root_of(node).index + 1);  // as a recording has it
      append_entry_path(node, name);
    }
    const int copy = ++copies[name];
    names.push_back(copy == 1 ? name : name + '#' + std::to_string(copy));
  }
  return names;
}

}  // namespace viewbridge::call
