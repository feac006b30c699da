#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <string>
#include <utility>

#include "array/array.hpp"
#include "tools/sources/own_events.hpp"

namespace viewbridge::python {

/// Shows memory to the tools, from its allocation to its release.
class AllocationEvent {
 public:
  AllocationEvent(const vb_array& array, std::string label)
      : label_(std::move(label)),
        block_{array.space, label_.c_str(), array.data},
        bytes_(core::bytes_in(array)) {
    tools::note_allocation(block_, bytes_);
  }
  ~AllocationEvent() { tools::note_release(block_, bytes_); }
  AllocationEvent(const AllocationEvent&) = delete;
  AllocationEvent& operator=(const AllocationEvent&) = delete;

 private:
  std::string label_;
  tools::Block block_;
  std::size_t bytes_;
};

}  // namespace viewbridge::python
