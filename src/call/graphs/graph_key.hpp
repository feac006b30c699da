// All that a graph freezes of a call's arguments.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>
#include <string>

#include "array/space.hpp"
#include "call/arguments.hpp"

namespace viewbridge::call {

struct GraphKey {
  /// Appends an object's value, and gives whether it has one that cannot change.
  using ReadObject = bool (*)(_object* object, std::string& bytes);

  /// Inside the call's StreamScope. `read_object` may be null.
  GraphKey(const vb_call& call, const Arguments& arguments, const void* self,
           ReadObject read_object);

  std::string bytes;
  std::optional<core::Place> place;  // nothing unless the call has an array on a CUDA device
  std::uint64_t stream = 0;          // its name, or 0 for a call that covers the whole device
  std::string obstacle;              // why no graph can stand for the call, if so

 private:
  void add(const Arguments& arguments, const Node& node, ReadObject read_object);
};

}  // namespace viewbridge::call
