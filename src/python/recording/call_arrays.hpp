// The arrays among the arguments of a call, however they are nested.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <string>
#include <vector>

#include "array/errors.hpp"
#include "python/function/function_call.hpp"

namespace viewbridge::python {

struct CallArray {
  vb_array* array;
  bool is_out;
  std::size_t index;  // of the argument that it is, or is in
  std::string path;   // the keyword and the keys that lead to it, joined by dots
};

inline void collect_arrays(const vb_argument& argument, std::size_t index, const std::string& path,
                           std::vector<CallArray>& arrays) {
  if (argument.value == nullptr) throw core::Refusal("expected a value, got a null pointer.");
  if (argument.kind == VB_ARRAY_ARGUMENT || argument.kind == VB_OUT_ARGUMENT) {
    auto* array = static_cast<vb_array*>(argument.value);
    admit(*array);
    arrays.push_back({array, argument.kind == VB_OUT_ARGUMENT, index, path});
  } else if (argument.kind == VB_NAMED_ARGUMENT) {
    const auto& named = *static_cast<const vb_named*>(argument.value);
    collect_arrays(named.value, index,
                   (path.empty() ? "" : path + '.') + std::string(named.name, named.length),
                   arrays);
  } else if (argument.kind == VB_LIST_ARGUMENT || argument.kind == VB_DICT_ARGUMENT) {
    const auto& group = *static_cast<const vb_group*>(argument.value);
    const bool counts = argument.kind == VB_LIST_ARGUMENT && !path.empty();
    for (std::size_t item = 0; item < group.count; ++item) {
      collect_arrays(group.items[item], index, counts ? path + '.' + std::to_string(item) : path,
                     arrays);
    }
  }
}

inline std::vector<CallArray> arrays_of(const vb_call& call) {
  std::vector<CallArray> arrays;
  for (std::size_t index = 0; index < call.argument_count; ++index) {
    core::in_operation([&] { return call.name + (", argument " + std::to_string(index + 1)); },
                       [&] { collect_arrays(call.arguments[index], index, "", arrays); });
  }
  return arrays;
}

}  // namespace viewbridge::python
