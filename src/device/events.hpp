// Shows the library's own copies to the tools.
#pragma once

#include <viewbridge/abi.h>

#include "array/bindings.hpp"
#include "device/copies/copy.hpp"
#include "device/memory/fault_flags.hpp"

namespace viewbridge::core {

/// For a scope.
class CopyEvent {
 public:
  CopyEvent(const vb_array& destination, const vb_array& source)
      : is_open_(bindings != nullptr && bindings.load()->begin_copy(destination, source)) {}
  ~CopyEvent() {
    if (is_open_) bindings.load()->end_copy();
  }
  CopyEvent(const CopyEvent&) = delete;
  CopyEvent& operator=(const CopyEvent&) = delete;

 private:
  bool is_open_;
};

/// A copy that the user asked for. One from a GPU to the host also reports kernels' faults.
inline void copy_with_event(const vb_array& destination, const vb_array& source) {
  const CopyEvent event(destination, source);
  copy(destination, source);
  if (!host_can_read(source.space) && host_can_read(destination.space)) report_faults();
}

}  // namespace viewbridge::core
