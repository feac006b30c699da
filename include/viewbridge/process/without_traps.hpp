#pragma once

#include <viewbridge/process/floating_point.h>

#include <viewbridge/process/attributes.hpp>
#include <viewbridge/process/openmp.hpp>
#include <viewbridge/process/team_loan.hpp>

namespace viewbridge::detail {

/// Turns floating-point traps off for a scope, since NumPy divides by zero on purpose, and
/// denormals on. Then it restores the traps, the rounding and denormal modes, and the exception
/// flags.
class WithoutTraps {
 public:
  WithoutTraps() {
    vb_detail_save_floats(&host_);
    if (vb_detail_has_traps(&host_)) mask();
    vb_detail_keep_denormals(&host_);
  }
  ~WithoutTraps() {
    vb_detail_restore_floats(&host_);
    team_.end(host_);
  }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;

  const vb_detail_float_state& host() const { return host_; }

 private:
  VIEWBRIDGE_COLD __attribute__((noinline)) void mask() {
    if (const OpenMp* openmp = OpenMp::find()) team_.begin(*openmp, openmp->get_max_threads());
    vb_detail_mask_traps(&host_);
  }

  vb_detail_float_state host_;
  TeamLoan team_;
};

}  // namespace viewbridge::detail
