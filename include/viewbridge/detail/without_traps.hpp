#pragma once

#include <viewbridge/detail/floating_point.h>

#include <viewbridge/detail/attributes.hpp>

namespace viewbridge::detail {

/// Turns floating-point traps off for a scope, since NumPy divides by zero on purpose. Then it
/// restores the traps, the rounding and denormal modes, and the exception flags.
class WithoutTraps {
 public:
  WithoutTraps() {
    vb_detail_save_floats(&host_);
    if (vb_detail_has_traps(&host_)) mask(host_);
  }
  ~WithoutTraps() {
    vb_detail_restore_floats(&host_);
    if (vb_detail_has_traps(&host_)) restore_workers();
  }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;

 private:
  struct Worker {
    vb_detail_float_state state;
    bool is_masked;
  };

  static Worker& this_worker() {
    static thread_local Worker worker{};
    return worker;
  }

  /// PyTorch computes on the host's own OpenMP threads, each of which has its own traps.
  VIEWBRIDGE_COLD __attribute__((noinline)) static void mask(const vb_detail_float_state& host) {
    vb_detail_mask_traps(&host);
#ifdef _OPENMP
#pragma omp parallel
    {
      vb_detail_float_state state;
      vb_detail_save_floats(&state);
      if (vb_detail_has_traps(&state)) {
        this_worker() = {state, true};
        vb_detail_mask_traps(&state);
      }
    }
#endif
  }

  VIEWBRIDGE_COLD static void restore_workers() {
#ifdef _OPENMP
#pragma omp parallel
    if (this_worker().is_masked) {
      this_worker().is_masked = false;
      vb_detail_restore_floats(&this_worker().state);
    }
#endif
  }

  vb_detail_float_state host_;
};

}  // namespace viewbridge::detail
