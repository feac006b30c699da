#pragma once

#include <viewbridge/process/floating_point.h>

namespace viewbridge::core {

/// Turns this thread's floating-point traps off for a scope, and then restores its flags too.
class MaskedTraps {
 public:
  MaskedTraps() {
    vb_detail_save_floats(&host_);
    if (vb_detail_has_traps(&host_)) vb_detail_mask_traps(&host_);
  }
  ~MaskedTraps() { vb_detail_restore_floats(&host_); }
  MaskedTraps(const MaskedTraps&) = delete;
  MaskedTraps& operator=(const MaskedTraps&) = delete;

 private:
  vb_detail_float_state host_;
};

}  // namespace viewbridge::core
