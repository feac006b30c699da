// The threads that share a batch.
#pragma once

#include <functional>

namespace viewbridge::linalg::cpu {

/// Calls `work` on this thread, and on up to `wanted - 1` others as they wake, so it must take its
/// tasks from a common list. It may not throw. The threads stay within the caller's affinity mask
/// and OMP_NUM_THREADS.
void share_work(int wanted, const std::function<void()>& work);

}  // namespace viewbridge::linalg::cpu
