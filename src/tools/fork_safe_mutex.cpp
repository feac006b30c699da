#include "tools/fork_safe_mutex.hpp"

#include <pthread.h>

#include <algorithm>
#include <new>
#include <thread>
#include <vector>

namespace viewbridge::tools {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<std::recursive_mutex*> all;
};

Registry& registry();

/// They nest in no fixed order, so it takes all or none.
void lock_all() {
  for (auto& [mutex, all] = registry();; std::this_thread::yield()) {
    mutex.lock();
    auto next = all.begin();
    while (next != all.end() && (*next)->try_lock()) ++next;
    if (next == all.end()) return;
    while (next != all.begin()) (*--next)->unlock();
    mutex.unlock();
  }
}

void unlock_all() {
  for (std::recursive_mutex* mutex : registry().all) mutex->unlock();
  registry().mutex.unlock();
}

/// The child's thread has another id, and so may not unlock a recursive mutex.
void renew_all() {
  for (std::recursive_mutex* mutex : registry().all) new (mutex) std::recursive_mutex;
  registry().mutex.unlock();
}

Registry& registry() {
  static Registry* const kept = [] {  // never destroyed, since events come during exit
    pthread_atfork(&lock_all, &unlock_all, &renew_all);
    return new Registry;
  }();
  return *kept;
}

}  // namespace

ForkSafeMutex::ForkSafeMutex() {
  const std::lock_guard guard(registry().mutex);
  registry().all.push_back(this);
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::lock_guard guard(registry().mutex);
  registry().all.erase(std::find(registry().all.begin(), registry().all.end(), this));
}

}  // namespace viewbridge::tools
