// Shows the library's own copies to the tools.
#pragma once

#include <viewbridge/abi.h>

#include "array/bindings.hpp"
#include "device/copy.hpp"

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

inline void copy_with_event(const vb_array& destination, const vb_array& source) {
  const CopyEvent event(destination, source);
  copy(destination, source);
}

}  // namespace viewbridge::core
