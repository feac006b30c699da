#include "linalg/cpu/threads.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <system_error>
#include <thread>

namespace viewbridge::linalg::cpu {
namespace {

/// Waking takes as long as a small batch, so a thread looks for a while before it sleeps.
template <class Condition>
bool comes_soon(const Condition& condition) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > end) return false;
    std::this_thread::yield();
  }
  return true;
}

/// Not OpenMP's, since a second OpenMP runtime may clash with the host's.
class Pool {
 public:
  /// A caller that finds the pool busy works alone.
  void run(int helpers, const cpu_set_t& allowed, const std::function<void()>& work) {
    const std::unique_lock turn(turn_, std::try_to_lock);
    if (turn) invite(helpers, allowed, work);
    work();
    if (!turn) return;
    std::unique_lock lock(mutex_);
    places_ = 0;
    lock.unlock();
    if (comes_soon([&] { return working_ == 0; })) return;
    lock.lock();
    has_finished_.wait(lock, [&] { return working_ == 0; });
  }

 private:
  void invite(int helpers, const cpu_set_t& allowed, const std::function<void()>& work) {
    {
      const std::lock_guard lock(mutex_);
      work_ = &work;
      allowed_ = allowed;
      places_ = helpers;
    }
    if (threads_ < helpers) grow_to(helpers);
    for (int woken = 0; woken < helpers; ++woken) has_place_.notify_one();
  }

  void grow_to(int count) {
    sigset_t all;
    sigset_t callers;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &callers);  // signals are for the host's own threads
    try {
      for (; threads_ < count; ++threads_) {
        std::thread thread([this] { serve(); });
        pthread_setname_np(thread.native_handle(), "viewbridge");
        thread.detach();
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
    pthread_sigmask(SIG_SETMASK, &callers, nullptr);
  }

  [[noreturn]] void serve() {
    cpu_set_t own{};
    for (;;) {
      comes_soon([&] { return places_ > 0; });
      std::unique_lock lock(mutex_);
      has_place_.wait(lock, [&] { return places_ > 0; });
      --places_;
      ++working_;
      lock.unlock();
      if (!CPU_EQUAL(&own, &allowed_)) {
        own = allowed_;
        sched_setaffinity(0, sizeof(own), &own);
      }
      (*work_)();
      lock.lock();
      if (--working_ == 0) has_finished_.notify_one();
    }
  }

  std::mutex turn_;
  int threads_ = 0;
  std::mutex mutex_;
  std::condition_variable has_place_;
  std::condition_variable has_finished_;
  std::atomic<int> places_ = 0;
  std::atomic<int> working_ = 0;
  const std::function<void()>* work_ = nullptr;
  cpu_set_t allowed_{};
};

// Never destroyed. The child of a fork has none of the threads, and starts afresh. It is made at
// once, since a fork during another thread's first use would leave a local static locked.
Pool* pool = [] {
  pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
  return new Pool;
}();

}  // namespace

Crew::Crew(long long wanted) {
  if (wanted <= 1 || sched_getaffinity(0, sizeof(allowed_), &allowed_) != 0) return;
  const char* setting = std::getenv("OMP_NUM_THREADS");
  const long long limit = setting != nullptr ? std::strtoll(setting, nullptr, 10) : 0;
  if (limit > 0) wanted = std::min(wanted, limit);
  size_ = static_cast<int>(std::min<long long>(wanted, CPU_COUNT(&allowed_)));
}

void Crew::run(const std::function<void()>& work) const {
  size_ > 1 ? pool->run(size_ - 1, allowed_, work) : work();
}

}  // namespace viewbridge::linalg::cpu
