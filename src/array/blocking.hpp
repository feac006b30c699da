// Long waits and copies, during which other threads may run, and the library's lock.
#pragma once

#include <mutex>

namespace viewbridge::core {

using Blocker = void (*)(void (*work)(const void* context), const void* context);

/// The bindings set one that releases the GIL, if this thread has it.
extern Blocker blocker;

/// The same for a wait on a device, which no Kokkos reports to the tools.
extern Blocker device_blocker;

template <class Work>
void run_unlocked(const Work& work, Blocker runner = blocker) {
  runner([](const void* context) { (*static_cast<const Work*>(context))(); }, &work);
}

/// Guards every table and count of the library. Nothing waits, calls a host or calls Python while
/// it holds this, so a thread may take it with the GIL or without. A fork waits for it.
std::unique_lock<std::mutex> lock_library();

}  // namespace viewbridge::core
