#include "python/callbacks.hpp"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "python/capsule.hpp"

namespace viewbridge::python {
namespace {

struct RunningCall {
  std::shared_ptr<CallRecords> records;
  std::thread::id thread;
};

std::vector<RunningCall>& running_calls() {
  static auto& calls = *new std::vector<RunningCall>;
  return calls;
}

struct PausedCalls {
  static constexpr const char* capsule_name = "viewbridge.paused_calls";

  std::vector<std::shared_ptr<CallRecords>> calls;
};

}  // namespace

void UnderWay::enter(const std::shared_ptr<CallRecords>& records) {
  running_calls().push_back({records, std::this_thread::get_id()});
}

void UnderWay::leave() const {
  std::vector<RunningCall>& calls = running_calls();
  calls.erase(std::find_if(calls.begin(), calls.end(), [this](const RunningCall& call) {
    return call.records.get() == records_;
  }));
}

nb::object callback_before() {
  ++callback_count;
  PausedCalls paused;
  // A thread with no call of its own, such as autograd's, may be working for any.
  for (const RunningCall& call : running_calls()) {
    if (call.thread == std::this_thread::get_id() || !UnderWay::on_this_thread()) {
      paused.calls.push_back(call.records);
    }
  }
  if (paused.calls.empty()) return {};
  // The innermost first, since its originals may be an outer call's copies.
  for (auto call = paused.calls.rbegin(); call != paused.calls.rend(); ++call) (*call)->pause();
  return capsule_of(std::move(paused));
}

void callback_after(nb::handle pending) {
  for (const auto& call : contents_of<PausedCalls>(pending)->calls) call->resume();
}

}  // namespace viewbridge::python
