// PyTorch computes on the calling thread's own OpenMP workers, each of which has its own traps.
#pragma once

#include <pthread.h>
#include <viewbridge/detail/floating_point.h>

#include <atomic>
#include <utility>
#include <viewbridge/detail/affinity.hpp>
#include <viewbridge/detail/attributes.hpp>
#include <viewbridge/detail/openmp.hpp>

namespace viewbridge::detail {

/// Lends those workers to Python, with their traps off.
class TeamLoan {
 public:
  /// Begins it for a host whose teams have `size` threads, and gives whether a worker had traps.
  /// Missing workers start now, while the calling thread still has a state worth inheriting.
  VIEWBRIDGE_COLD bool begin(const OpenMp& openmp, int size) {
    if (is_lent || (size == 1 && openmp.is_serial_by_default)) return false;
    is_lent = true;
    // GNU's runtime ends the workers that a team leaves out, unless it is a team of one.
    size_ = size == 1 ? 2 : size;
    std::atomic<bool> has_traps{false};
    openmp.on_workers(size_, [&has_traps] {
      worker.is_saved = true;
      vb_detail_save_floats(&worker.state);
      if (!vb_detail_has_traps(&worker.state)) return;
      has_traps = true;
      vb_detail_mask_traps(&worker.state);
    });
    return has_traps;
  }

  /// `host` is the calling thread's state from before, and its CPUs have been restored.
  void end(const vb_detail_float_state& host) {
    if (size_ != 0) restore_workers(host);
  }

 private:
  struct Worker {
    vb_detail_float_state state;
    bool is_saved;
  };

  VIEWBRIDGE_COLD __attribute__((noinline)) void restore_workers(
      const vb_detail_float_state& host) {
    const OpenMp& openmp = *OpenMp::known();
    const pthread_t caller = pthread_self();
    openmp.on_workers(std::exchange(size_, 0), [&] {
      if (std::exchange(worker.is_saved, false)) return vb_detail_restore_floats(&worker.state);
      // This one started during the loan, and inherited whatever Python had set.
      vb_detail_restore_floats(&host);
      if (openmp.get_proc_bind() == 0) Affinity::copy_from(caller);
    });
    is_lent = false;
  }

  int size_ = 0;

  static inline thread_local Worker worker{};
  static inline thread_local bool is_lent = false;
};

}  // namespace viewbridge::detail
