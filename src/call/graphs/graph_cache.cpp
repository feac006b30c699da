#include "call/graphs/graph_cache.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "array/blocking.hpp"
#include "device/ordering.hpp"

namespace viewbridge::call {

bool CapturedCall::is_check_due() const {
  constexpr std::uint64_t first_late_check = 1024;
  const std::uint64_t next = replays + 1;
  return next <= 2 || (next >= first_late_check && (next & (next - 1)) == 0) || checks_every_call;
}

void CapturedCall::replay(const vb_call& call, const core::Place& place) {
  if (core::stream_at(place) != nullptr) {
    core::order_after_queued(place, core::Side::device);
    graph->launch();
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

bool GraphCache::try_replay(const vb_call& call, const GraphKey& key, const History& history,
                            std::size_t array_count) {
  if (!key.place || !key.obstacle.empty()) return false;
  const std::shared_ptr<CapturedCall> captured = find(key);
  if (captured == nullptr) return false;
  const core::Stream* const stream = core::stream_at(*key.place);
  if (stream == nullptr || !stream->is_capturing()) {
    if (captured->is_check_due() || history.alarms.is_any_set(array_count)) return false;
    ++captured->replays;
  }
  captured->replay(call, *key.place);
  return true;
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
  evicted.push_back({{}, std::exchange(slot->captured, std::move(captured))});
  if (slots_.size() > capacity) evicted.splice(evicted.end(), slots_, std::prev(slots_.end()));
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
