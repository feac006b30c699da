#include "tools/python/courier.hpp"

#include <Python.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "tools/files/output_file.hpp"
#include "tools/python/python_symbols.hpp"
#include "tools/thread_state.hpp"

namespace viewbridge::tools::courier {
namespace {

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;

constexpr std::size_t most_late = 10'000;
constexpr Clock::duration least_patience = std::chrono::milliseconds(10);  // Python switches in 5
constexpr Clock::duration most_patience = std::chrono::milliseconds(500);
/// A callback may itself wait for something that the waiting thread holds.
constexpr std::chrono::seconds longest_errand(30);

struct PythonApi {
#define VIEWBRIDGE_FIND(name) global_symbol<decltype(name)>(#name)
  decltype(Py_IsInitialized)* is_running = VIEWBRIDGE_FIND(Py_IsInitialized);
  decltype(PyGILState_GetThisThreadState)* own_state =
      VIEWBRIDGE_FIND(PyGILState_GetThisThreadState);
  decltype(PyGILState_Ensure)* ensure = VIEWBRIDGE_FIND(PyGILState_Ensure);
  decltype(PyGILState_Release)* release = VIEWBRIDGE_FIND(PyGILState_Release);
  decltype(PyEval_SaveThread)* save = VIEWBRIDGE_FIND(PyEval_SaveThread);
  decltype(PyEval_RestoreThread)* restore = VIEWBRIDGE_FIND(PyEval_RestoreThread);
  decltype(Py_AddPendingCall)* call_soon = VIEWBRIDGE_FIND(Py_AddPendingCall);
#undef VIEWBRIDGE_FIND
};

const PythonApi& python() {
  static const PythonApi found;
  return found;
}

struct Errand {
  std::function<void()> action;
  std::uint64_t number;
  bool is_late;
};

struct Courier {
  bool has_late_before(std::uint64_t number) const {
    return !errands.empty() && errands.front().is_late && errands.front().number < number &&
           !is_blocked;
  }

  std::deque<Errand> errands;  // the first may be under way
  std::condition_variable wakes;
  std::condition_variable finishes;
  std::uint64_t finished = 0;
  bool has_thread = false;
  bool is_blocked = false;  // in one errand, for which nobody waits any longer
};

struct Office {
  std::mutex mutex;
  std::map<std::uint32_t, Courier> couriers;  // by the sender's number, so they are reused
  std::uint64_t next_number = 0;
  bool is_probing = false;
  Clock::time_point probe_began;
  bool is_gil_stuck = false;
  Clock::time_point last_stall = Clock::now() - std::chrono::hours(1);
  bool has_stalled = false;
};

std::atomic<std::size_t> late_count = 0;
thread_local bool is_courier = false;

/// Never destroyed, since events come during exit. A forked child has none of the threads.
Office& office() {
  static Office* kept = [] {
    pthread_atfork(nullptr, nullptr, [] {
      kept = new Office;
      late_count = 0;
    });
    return new Office;
  }();
  return *kept;
}

void wake_all() {
  for (auto& [sender, courier] : office().couriers) courier.wakes.notify_one();
}

/// Such as the allocation by a thread that has been joined, of what the next thread frees.
bool has_late_before(std::uint64_t number) {
  return late_count != 0 &&
         std::any_of(office().couriers.begin(), office().couriers.end(),
                     [number](const auto& entry) { return entry.second.has_late_before(number); });
}

void serve(Courier* courier) {
  is_courier = true;
  std::deque<Errand>& errands = courier->errands;
  for (Lock lock(office().mutex);;) {
    courier->wakes.wait(
        lock, [&] { return !errands.empty() && !has_late_before(errands.front().number); });
    std::function<void()> action = std::move(errands.front().action);
    lock.unlock();
    try {
      std::exchange(action, nullptr)();
    } catch (const std::exception& error) {
      print_message(std::string("a tool lost an event: ") + error.what());
    }
    lock.lock();
    if (errands.front().is_late) {
      --late_count;
      wake_all();
    }
    errands.pop_front();
    ++courier->finished;
    courier->is_blocked = false;
    courier->finishes.notify_all();
  }
}

/// Tells a slow callback, beside which this gets the GIL, from a GIL that is not given up.
void probe() {
  if (python().is_running() != 0) python().release(python().ensure());
  const std::lock_guard lock(office().mutex);
  office().is_probing = false;
  office().is_gil_stuck = false;
}

/// A program that joins a thread in every step loses about a tenth of its time, or the least.
Clock::duration patience() {
  return std::clamp((Clock::now() - office().last_stall) / 10, least_patience, most_patience);
}

void note_stall() {
  office().is_gil_stuck = true;
  office().last_stall = Clock::now();
  if (python().is_running() == 0) return;
  // Python runs this before its main thread goes on, or begins to finalize.
  python().call_soon([](void* /*nothing*/) { return catch_up(), 0; }, nullptr);
  if (std::exchange(office().has_stalled, true)) return;
  print_message(
      "one thread kept the GIL while another launched work, so Python tools hear of that work "
      "late. Their counts are right, but not their times. Release the GIL before you wait.");
}

void give_up_on(Courier& courier) {
  courier.is_blocked = true;
  wake_all();
  print_message("a Python tool's callback has not returned in " +
                std::to_string(longest_errand.count()) +
                " s, so the program goes on. The tool misses the events behind that one, unless it "
                "returns before the tool stops.");
}

void await_errands(Courier& courier, Lock& lock) {
  Office& shared = office();
  std::uint64_t finished = courier.finished;
  Clock::time_point deadline = Clock::now() + longest_errand;
  while (!shared.is_gil_stuck && !courier.is_blocked) {
    const Clock::duration wait = patience();
    if (courier.finishes.wait_for(lock, wait / 10, [&] { return courier.errands.empty(); })) return;
    const Clock::time_point now = Clock::now();
    if (std::exchange(finished, courier.finished) != courier.finished) {
      deadline = now + longest_errand;
    } else if (now > deadline) {
      give_up_on(courier);
    } else if (!shared.is_probing) {
      std::thread(probe).detach();
      shared.is_probing = true;
      shared.probe_began = now;
    } else if (now - shared.probe_began >= wait && !shared.is_gil_stuck) {
      note_stall();
    }
  }
}

void await_late_errands() {
  Lock lock(office().mutex);
  const std::uint64_t next = office().next_number;
  // The oldest first, since the others wait for it.
  for (;;) {
    Courier* oldest = nullptr;
    for (auto& [sender, courier] : office().couriers) {
      if (courier.has_late_before(oldest != nullptr ? oldest->errands.front().number : next)) {
        oldest = &courier;
      }
    }
    if (oldest == nullptr) return;
    const std::uint64_t finished = oldest->finished;
    const auto has_moved = [&] { return oldest->finished != finished || oldest->is_blocked; };
    if (!oldest->finishes.wait_for(lock, longest_errand, has_moved)) give_up_on(*oldest);
  }
}

}  // namespace

bool is_needed() {
  return python().is_running() != 0 && python().own_state() == nullptr && !is_courier;
}

bool has_room() { return late_count < most_late; }

void send(std::function<void()> errand) {
  const std::uint32_t sender = this_thread().number;
  Lock lock(office().mutex);
  Courier& courier = office().couriers[sender];
  if (!courier.has_thread) std::thread(serve, &courier).detach();
  courier.has_thread = true;
  courier.errands.push_back({std::move(errand), office().next_number++, false});
  courier.wakes.notify_one();
  await_errands(courier, lock);
  if (courier.errands.empty()) return;
  courier.errands.back().is_late = true;
  ++late_count;
}

void catch_up() {
  if (late_count.load(std::memory_order_relaxed) == 0 || is_courier) return;
  if (python().is_running() == 0) return;
  const PyGILState_STATE gil = python().ensure();
  PyThreadState* const thread = python().save();
  await_late_errands();
  python().restore(thread);
  python().release(gil);
}

}  // namespace viewbridge::tools::courier
