#pragma once

namespace viewbridge::network {

/// The caller's threads. The engine starts none of its own.
struct Threads {
  /// With 1, `run` is never called.
  int count = 1;
  /// Calls `task(argument, i)` once for each i below `tasks`, which is at most `count`, on any
  /// threads, and returns when all have ended. No task throws, or waits for another.
  void (*run)(void* context, int tasks, void (*task)(void*, int), void* argument) = nullptr;
  void* context = nullptr;
};

}  // namespace viewbridge::network
