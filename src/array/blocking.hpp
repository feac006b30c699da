// Long waits and copies, during which other threads may run.
//
// The core's own state is guarded by the caller's lock, which is Python's GIL.
#pragma once

namespace viewbridge::core {

using Blocker = void (*)(void (*work)(const void* context), const void* context);

/// The bindings set one that releases the GIL.
inline Blocker blocker = [](void (*work)(const void*), const void* context) { work(context); };

/// The same for a wait on a device, which no Kokkos reports to the tools.
inline Blocker device_blocker = blocker;

template <class Work>
void run_unlocked(const Work& work, Blocker runner = blocker) {
  runner([](const void* context) { (*static_cast<const Work*>(context))(); }, &work);
}

}  // namespace viewbridge::core
