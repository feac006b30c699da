#include "tools/thread_state.hpp"

#include <pthread.h>

#include <mutex>

#include "tools/fork_safe_mutex.hpp"

namespace viewbridge::tools {
namespace {

// A `thread_local` object would be destroyed before the static Views whose release it has to see.
thread_local ThreadState* current = nullptr;

struct Pool {
  ForkSafeMutex mutex;
  std::vector<std::uint32_t> free_numbers;
  std::uint32_t next_number = 0;
  pthread_key_t key{};
};

void end_thread(void* state);

Pool& pool() {
  static Pool* const kept = [] {
    auto* made = new Pool;
    pthread_key_create(&made->key, &end_thread);
    return made;
  }();
  return *kept;
}

void end_thread(void* state) {
  const std::unique_ptr<ThreadState> ended(static_cast<ThreadState*>(state));
  current = nullptr;
  const std::lock_guard lock(pool().mutex);
  pool().free_numbers.push_back(ended->number);
}

[[gnu::noinline]] ThreadState& begin_thread() {
  current = new ThreadState;
  const std::lock_guard lock(pool().mutex);
  if (pool().free_numbers.empty()) pool().free_numbers.push_back(pool().next_number++);
  current->number = pool().free_numbers.back();
  pool().free_numbers.pop_back();
  pthread_setspecific(pool().key, current);
  return *current;
}

}  // namespace

ThreadState& this_thread() { return current != nullptr ? *current : begin_thread(); }

}  // namespace viewbridge::tools
