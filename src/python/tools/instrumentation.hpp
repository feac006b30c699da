// Shows viewbridge's own work to the tools, for a scope.
#pragma once

#include <viewbridge/abi.h>

#include "tools/own_events.hpp"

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

class CopyEvent {
 public:
  CopyEvent(const vb_array& destination, const vb_array& source);
  ~CopyEvent();
  CopyEvent(const CopyEvent&) = delete;
  CopyEvent& operator=(const CopyEvent&) = delete;

  bool is_heard() const { return is_open_; }

 private:
  bool is_open_;
};

/// `core::copy`, as an event.
void copy_with_event(const vb_array& destination, const vb_array& source);

/// `viewbridge.fence`, as one event however many devices there are.
void fence_with_event();

}  // namespace viewbridge::python
