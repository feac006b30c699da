// Shows viewbridge's own work to the tools, for a scope.
#pragma once

#include <viewbridge/abi.h>

#include "tools/sources/own_events.hpp"

namespace viewbridge::python {

class RegionEvent {
 public:
  explicit RegionEvent(const char* name) : is_open_(tools::is_anyone_listening()) {
    if (is_open_) push(name);
  }
  ~RegionEvent() {
    if (is_open_) pop();
  }
  RegionEvent(const RegionEvent&) = delete;
  RegionEvent& operator=(const RegionEvent&) = delete;

  static void push(const char* name);
  static void pop();

 private:
  bool is_open_;
};

/// Gives whether a tool heard it. If so, `tools::end_copy` has to follow.
bool begin_copy_event(const vb_array& destination, const vb_array& source);

/// `viewbridge.fence`, as one event however many devices there are.
void fence_with_event();

}  // namespace viewbridge::python
