#include "call/graphs/graph_cache.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "array/blocking.hpp"
#include "device/order/ordering.hpp"

namespace viewbridge::call {

bool CapturedCall::is_check_due() const {
  constexpr std::uint64_t first_late_check = 1024;
  const std::uint64_t next = replays + 1;
  return next <= 2 || (next >= first_late_check && (next & (next - 1)) == 0) || checks_every_call;
}

void CapturedCall::replay(const vb_call& call, const core::Place& place, History& history) {
  if (const core::Stream* const stream = core::stream_at(place)) {
    const bool joins = stream->is_capturing();
    const bool relays = history.keeps_arrays && !joins;
    if (joins) {
      const core::cuda::InContext scope(core::cuda::context_of(place.device));
      core::cuda::keep_with_capture(
          stream->handle(), core::Kept(new core::Boxed<std::shared_ptr<void>>(hosts_graphs_)));
    }
    core::order_after_queued(place, core::Side::device);
    if (relays) history.last_end.order_before(place.device, stream->handle());
    graph->launch();
    if (relays) history.last_end.set(place.device, stream->handle());
    core::order_after_queued(place, core::Side::device);
    return;
  }
  vb_array memory{};
  memory.runtime = place.runtime;
  memory.space = place.space;
  memory.device = place.device;
  core::CallOrder order(call.runtime, call.instance);
  order.add(memory, core::Side::device);
  order.before_call();
  graph->launch();
  order.after_call();
}

bool CapturedCall::try_replay(const vb_call& call, const core::Place& place, History& history) {
  const core::Stream* const stream = core::stream_at(place);
  if (stream == nullptr || !stream->is_capturing()) {
    if (is_check_due() || history.alarms.is_any_set()) return false;
    ++replays;
  }
  replay(call, place, history);
  return true;
}

std::string CapturedCall::read_signs() const {
  std::string bytes;
  for (const std::string_view sign : signs) bytes += sign;
  return bytes;
}

void CapturedCall::set_fresh_signs(std::optional<std::string> bytes) {
  const auto lock = core::lock_library();
  fresh_signs_.swap(bytes);
}

bool CapturedCall::is_surely_fresh() const {
  const auto lock = core::lock_library();
  if (!fresh_signs_) return false;
  // It stops at the first difference, since an object comes before any memory that it points to.
  std::size_t at = 0;
  return std::all_of(signs.begin(), signs.end(), [&](std::string_view sign) {
    return fresh_signs_->compare(std::exchange(at, at + sign.size()), sign.size(), sign) == 0;
  });
}

int GraphCache::visit_bindings(int (*visit)(_object*, void*), void* context) const {
  const auto lock = core::lock_library();
  for (const std::list<Slot>* const slots : {&slots_, &joined_}) {
    for (const Slot& slot : *slots) {
      const int status = slot.captured != nullptr ? visit(slot.captured->bindings, context) : 0;
      if (status != 0) return status;
    }
  }
  return 0;
}

GraphCache::Slot* GraphCache::touch(const GraphKey& key) {
  const auto found = std::find_if(slots_.begin(), slots_.end(),
                                  [&](const Slot& slot) { return slot.key == key.bytes; });
  if (found == slots_.end()) return nullptr;
  slots_.splice(slots_.begin(), slots_, found);
  return &slots_.front();
}

std::shared_ptr<CapturedCall> GraphCache::find(const GraphKey& key) {
  const auto lock = core::lock_library();
  const Slot* const slot = touch(key);
  return slot != nullptr ? slot->captured : nullptr;
}

bool GraphCache::has_seen(const GraphKey& key) {
  const auto lock = core::lock_library();
  return touch(key) != nullptr;
}

void GraphCache::store(const GraphKey& key, std::shared_ptr<CapturedCall> captured) {
  std::list<Slot> evicted;  // a graph must not die under the lock
  const auto lock = core::lock_library();
  Slot* slot = touch(key);
  if (slot == nullptr) slot = &slots_.emplace_front(Slot{key.bytes, nullptr});
  joined_.push_back({{}, std::exchange(slot->captured, std::move(captured))});
  if (slots_.size() > capacity) joined_.splice(joined_.end(), slots_, std::prev(slots_.end()));
  for (auto next = joined_.begin(); next != joined_.end();) {
    const auto one = next++;
    const bool is_needed = one->captured != nullptr && one->captured != slot->captured &&
                           one->captured->is_in_hosts_graph();
    if (!is_needed) evicted.splice(evicted.end(), joined_, one);
  }
}

core::cuda::CaptureStream GraphCache::capture_stream(std::int32_t device, std::uint64_t stream) {
  core::cuda::CaptureStream spare = core::cuda::take_capture_stream(device);
  const auto lock = core::lock_library();
  for (auto one = capture_streams_.begin(); one != capture_streams_.end();) {
    one = one->second.expired() ? capture_streams_.erase(one) : std::next(one);
  }
  std::weak_ptr<void>& known = capture_streams_[{device, stream}];
  if (core::cuda::CaptureStream in_use = known.lock()) return in_use;
  known = spare;
  return spare;
}

}  // namespace viewbridge::call
