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
    if (vb_detail_has_traps(&host_)) threads_ = mask(host_);
  }
  ~WithoutTraps() {
    vb_detail_restore_floats(&host_);
    if (vb_detail_has_traps(&host_)) restore_workers(threads_);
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

  /// PyTorch computes on the host's own OpenMP threads, each of which has its own traps. This gives
  /// their number, which PyTorch may go on to lower.
  VIEWBRIDGE_COLD __attribute__((noinline)) static int mask(const vb_detail_float_state& host) {
    vb_detail_mask_traps(&host);
    int threads = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+ : threads)
    {
      ++threads;
      vb_detail_float_state state;
      vb_detail_save_floats(&state);
      if (vb_detail_has_traps(&state)) {
        this_worker() = {state, true};
        vb_detail_mask_traps(&state);
      }
    }
#endif
    return threads;
  }

  VIEWBRIDGE_COLD static void restore_workers([[maybe_unused]] int threads) {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
    if (this_worker().is_masked) {
      this_worker().is_masked = false;
      vb_detail_restore_floats(&this_worker().state);
    }
#endif
  }

  vb_detail_float_state host_;
  int threads_ = 1;
};

}  // namespace viewbridge::detail
