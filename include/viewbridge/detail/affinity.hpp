#pragma once

#include <pthread.h>
#include <sched.h>
#include <sys/types.h>

#include <cstring>

namespace viewbridge::detail {

/// The CPUs that a thread of this process may run on, as they are when this is made.
class Affinity {
 public:
  /// 0 is the calling thread.
  explicit Affinity(pid_t thread)
      : thread_(thread), is_known_(sched_getaffinity(thread, sizeof cpus_, cpus_) == 0) {}

  void restore() const {
    if (is_known_ && std::memcmp(Affinity(thread_).cpus_, cpus_, sizeof cpus_) != 0) {
      sched_setaffinity(thread_, sizeof cpus_, cpus_);
    }
  }

  /// Gives the calling thread the CPUs of `other`.
  static void copy_from(pthread_t other) {
    Cpus cpus;
    if (pthread_getaffinity_np(other, sizeof cpus, cpus) == 0) {
      sched_setaffinity(0, sizeof cpus, cpus);
    }
  }

 private:
  using Cpus = cpu_set_t[8];  // Linux allows 8,192, and refuses a set that is too small

  Cpus cpus_{};
  pid_t thread_;
  bool is_known_;
};

}  // namespace viewbridge::detail
