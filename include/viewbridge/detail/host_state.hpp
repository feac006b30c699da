// Gives a thread back to the host as Python found it. Nothing here needs Python or the GIL.
#pragma once

#include <memory>
#include <viewbridge/detail/attributes.hpp>
#include <viewbridge/detail/openmp.hpp>
#include <viewbridge/detail/team_loan.hpp>
#include <viewbridge/detail/watch.hpp>
#include <viewbridge/detail/without_traps.hpp>

namespace viewbridge::detail {

/// It has no destructor, since a static's destructor may still make a call.
struct HostThread {
  int depth = 0;
  int host_threads = 0;    // outside the outermost scope; 0 without OpenMP
  int python_threads = 0;  // the last number that Python set, which its later calls get again
  bool workers_have_traps = false;  // even when this thread has none
  Watch* watch = nullptr;
  WatchBudget budget;
};

inline thread_local HostThread host_thread;

/// A scope in which Python runs. Each one restores the floating-point state and OpenMP's number of
/// threads, and a watched one also restores what `Watch` saves.
class HostState {
 public:
  HostState() {
    if (thread_.budget.is_due()) begin_watch();
    openmp_ = OpenMp::known();
    if (openmp_ != nullptr) {
      before_ = during_ = openmp_->get_max_threads();
      if (thread_.depth == 0) thread_.host_threads = before_;
      if (thread_.python_threads != 0 || thread_.workers_have_traps) adapt_team();
    }
    ++thread_.depth;
  }
  ~HostState() {
    if (openmp_ != nullptr) {
      const int now = openmp_->get_max_threads();
      if (now != during_) thread_.python_threads = now;
      if (now != before_) openmp_->set_num_threads(before_);
    }
    if (is_watched()) end_watch();
    --thread_.depth;
    team_.end(without_traps_.host());
  }
  HostState(const HostState&) = delete;
  HostState& operator=(const HostState&) = delete;

  bool is_watched() const {
    return thread_.watch != nullptr && thread_.watch->depth >= thread_.depth;
  }

  /// Watches this thread's innermost scope from now on. Null if it is in none.
  static Watch* watch_now() {
    HostThread& thread = host_thread;
    if (thread.depth == 0) return nullptr;
    if (thread.watch == nullptr || thread.watch->depth < thread.depth) {
      thread.watch = new Watch(thread.depth, thread.watch);
    }
    return thread.watch;
  }

  /// Lends the workers for the rest of that scope, as is otherwise done only when traps are on.
  static void lend_team_now() {
    HostThread& thread = host_thread;
    Watch* const watch = watch_now();
    if (watch == nullptr || thread.host_threads == 0) return;
    if (watch->team.begin(*OpenMp::known(), thread.host_threads)) thread.workers_have_traps = true;
  }

 private:
  __attribute__((noinline)) void begin_watch() {
    // Further in, the newest libraries are Python's.
    const OpenMp* const openmp = thread_.depth == 0 ? OpenMp::find() : nullptr;
    // LLVM's runtime binds a thread when it first asks, and that binding is the host's.
    if (openmp != nullptr) openmp->get_max_threads();
    thread_.watch = new Watch(thread_.depth + 1, thread_.watch);
  }

  __attribute__((noinline)) void end_watch() {
    const std::unique_ptr<Watch> watch(thread_.watch);
    thread_.watch = watch->outer;
    watch->restore(without_traps_.host());
    thread_.budget.spend();
  }

  void adapt_team() {
    if (thread_.workers_have_traps) team_.begin(*openmp_, before_);
    if (thread_.python_threads == 0) return;
    during_ = thread_.python_threads;
    if (during_ != before_) openmp_->set_num_threads(during_);
  }

  WithoutTraps without_traps_;
  HostThread& thread_ = host_thread;
  const OpenMp* openmp_;
  int before_ = 0;
  int during_ = 0;
  TeamLoan team_;
};

/// A scope in which Python calls the host back, which has its own number of threads again.
class HostCode {
 public:
  HostCode() {
    const HostThread& thread = host_thread;
    if (thread.depth == 0 || thread.host_threads == 0) return;
    python_threads_ = OpenMp::known()->get_max_threads();
    OpenMp::known()->set_num_threads(thread.host_threads);
  }
  ~HostCode() {
    if (python_threads_ != 0) OpenMp::known()->set_num_threads(python_threads_);
  }
  HostCode(const HostCode&) = delete;
  HostCode& operator=(const HostCode&) = delete;

 private:
  int python_threads_ = 0;
};

}  // namespace viewbridge::detail
