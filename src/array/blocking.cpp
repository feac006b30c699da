#include "array/blocking.hpp"

#include <pthread.h>

namespace viewbridge::core {
namespace {

void run_at_once(void (*work)(const void*), const void* context) { work(context); }

std::mutex library_mutex;

void unlock() { library_mutex.unlock(); }

[[maybe_unused]] const int waits_at_fork =
    pthread_atfork([] { library_mutex.lock(); }, &unlock, &unlock);

}  // namespace

Blocker blocker = &run_at_once;
Blocker device_blocker = &run_at_once;

std::unique_lock<std::mutex> lock_library() { return std::unique_lock(library_mutex); }

}  // namespace viewbridge::core
