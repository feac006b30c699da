#include "record/capture.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <vector>
#include <viewbridge/process/switch.hpp>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "array/text.hpp"
#include "call/arguments.hpp"
#include "call/failure.hpp"
#include "call/python_loader.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "record/entry.hpp"
#include "record/queue.hpp"
#include "record/step.hpp"

namespace viewbridge::record {

std::atomic<State> state{State::unread};
std::atomic<const Writer*> connected_writer{nullptr};

namespace {

using Clock = std::chrono::steady_clock;

struct Pending {
  ~Pending() {
    if (Queue* const queue = Queue::find()) queue->drop(serial);
  }

  std::uint64_t serial;
  std::vector<Source> sources;
  Clock::time_point start;
};

/// The number of this call among its object's, or -1 if it is not one to save.
std::int64_t count_call(const char* name, std::int64_t object) {
  struct Function {
    std::int64_t interval;
    std::map<std::int64_t, std::int64_t> calls{};
  };
  static auto& functions = *new std::map<std::string, Function, std::less<>>;  // outlasts exit
  auto lock = core::lock_library();
  auto known = functions.find(name);
  if (known == functions.end()) {
    lock.unlock();
    std::int64_t interval = 0;
    call::check(writer().interval_for(name, &interval));
    lock.lock();
    known = functions.try_emplace(name, Function{interval}).first;
  }
  Function& function = known->second;
  const std::int64_t number = function.calls[object]++;
  return function.interval != 0 && number % function.interval == 0 ? number : -1;
}

template <class Action>
void or_stop(const Action& action) {
  try {
    action();
  } catch (const call::Failure& failure) {
    if (failure.described().exit != VB_NO_EXIT) throw;  // Ctrl-C or sys.exit
    stop(failure.what());
  } catch (const std::exception& error) {
    stop(error.what());
  }
}

void add_start(Entry& entry, const vb_call& call, const Subject& subject, std::int64_t number) {
  const Step step = current_step();
  entry.add_text(call.name);
  entry.add_integer(subject.object);
  entry.open(Container::tuple);
  for (const std::string& parameter : subject.parameters) entry.add_text(parameter);
  entry.close(Container::tuple);
  entry.add_integer(number);
  entry.add_integer(step.number);
  entry.add_real(step.time);
  const auto has_name = [](const vb_argument& one) { return one.kind == VB_NAMED_ARGUMENT; };
  const vb_argument* const named =
      std::find_if(call.arguments, call.arguments + call.argument_count, has_name);
  const std::size_t unnamed = named - call.arguments;
  entry.open(Container::list);
  entry.add_all(call.arguments, unnamed);
  entry.close(Container::list);
  entry.open(Container::dict);
  entry.add_all(named, call.argument_count - unnamed);
  entry.close(Container::dict);
}

void follow(std::vector<Source>& sources, const vb_call& call) {
  const call::Arguments arguments(call);
  std::size_t next = 0;
  for (Source& source : sources) {
    if (!source.is_hosts) continue;
    const vb_array& old = source.array;
    const vb_array* now = next < arguments.array_count() ? arguments.array(next++).array : nullptr;
    if (now == nullptr || !core::same_shape(old, *now)) {
      throw core::Refusal(call.name + (" resized \"" + core::label_of(old)) +
                          "\". Resize it outside the recorded routine.");
    }
    if (now->data != old.data) source.holder = core::Holder(*now);
    source.array = *now;
  }
}

void add_end(Entry& entry, const Pending& pending, const vb_argument& result, const char* error) {
  for (const Source& source : pending.sources) {
    core::order_after_queued(core::place_of(source.array), core::Side::host);
  }
  entry.add_integer(std::chrono::nanoseconds(Clock::now() - pending.start).count());
  error != nullptr ? entry.add_text(error) : entry.add_json("null");
  entry.open(Container::list);
  for (const Source& source : pending.sources) {
    const bool has_values = error == nullptr && source.array.readonly == 0;
    has_values ? entry.add_values(source.array) : entry.add_json("null");
  }
  entry.close(Container::list);
  entry.add(result);
}

}  // namespace

bool prepare(const char* python) {
  if (state != State::unread) return state == State::on;
  const bool is_asked = !detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty();
  if (is_asked) {
    call::load_python(python, "VIEWBRIDGE_RECORD");
    call::check(writer().check());
  }
  State unread = State::unread;
  state.compare_exchange_strong(unread, is_asked ? State::on : State::off);
  return state == State::on;
}

void stop(const std::string& reason) {
  if (state.exchange(State::off) == State::off || reason.empty()) return;
  core::warn("recording stopped: " + reason);
}

core::Kept start(const vb_call& call, const Subject& subject) {
  try {
    call::Arguments().read(call);
  } catch (const core::Refusal&) {
    return {};  // the call's own mistake, and not the recording's
  }
  const std::int64_t number = count_call(call.name, subject.object);
  Queue* const queue = Queue::find();
  core::Kept pending;
  if (number < 0 || queue == nullptr) return pending;
  or_stop([&] {
    const core::StreamScope scope(call);
    // A graph's work runs later, and any number of times, so there are no values to save yet.
    const core::Stream* const stream = core::StreamScope::current();
    if (stream != nullptr && stream->is_capturing()) return;
    Entry entry(false);
    add_start(entry, call, subject, number);
    const std::uint64_t serial = queue->start(entry);
    pending = core::Kept(new core::Boxed<Pending>(serial, entry.take_sources(), Clock::now()));
  });
  return pending;
}

void after(vb_keeper* pending, const vb_call& call, const vb_argument& result, const char* error) {
  Queue* const queue = Queue::find();
  if (queue == nullptr || is_off()) return;
  Pending& started = core::Boxed<Pending>::in(pending);
  or_stop([&] {
    const core::StreamScope scope(call);
    if (error == nullptr) follow(started.sources, call);
    Entry entry(true);
    add_end(entry, started, result, error);
    queue->end(started.serial, entry, error != nullptr);
  });
}

}  // namespace viewbridge::record
