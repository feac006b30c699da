// The threads that share a batch.
#pragma once

#include <sched.h>

#include <functional>

namespace viewbridge::linalg::cpu {

/// The calling thread and some others, within its affinity mask and OMP_NUM_THREADS.
class Crew {
 public:
  explicit Crew(long long wanted);

  int size() const { return size_; }
  /// Each calls `work` as it wakes, or not at all, so that must take its tasks from a common list.
  /// It may not throw.
  void run(const std::function<void()>& work) const;

 private:
  int size_ = 1;
  cpu_set_t allowed_{};
};

}  // namespace viewbridge::linalg::cpu
