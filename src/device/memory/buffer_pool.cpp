#include "device/memory/buffer_pool.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/ownership.hpp"
#include "device/memory/allocation.hpp"
#include "device/order/retired_memory.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::core {
namespace {

/// A place, a size, and whose work may still be queued on it: a stream's id, or one of these.
using Kind = std::tuple<const vb_runtime*, std::int32_t, std::int32_t, std::int64_t, std::uint64_t>;
constexpr std::uint64_t of_whole_device = UINT64_MAX;
constexpr std::uint64_t of_ended_graph = UINT64_MAX - 1;

struct Block : vb_keeper {
  Kind kind;
  std::uint64_t serial = 0;
  Allocation allocation;
  std::shared_ptr<void> event;

  std::int64_t size() const { return std::get<3>(kind); }
};

using Blocks = std::vector<std::unique_ptr<Block>>;

class Pool {
 public:
  /// The oldest idle one of that kind, or null.
  Block* take(const Kind& kind) {
    const auto lock = lock_library();
    Shelf& shelf = shelves_[kind];
    shelf.last_use = ++clock_;
    if (shelf.idle.empty()) return nullptr;
    std::pop_heap(shelf.idle.begin(), shelf.idle.end(), is_younger);
    Block* const block = shelf.idle.back().release();
    shelf.idle.pop_back();
    idle_ -= block->size();
    busy_ += block->size();
    return block;
  }

  void add(Block& block) {
    const auto lock = lock_library();
    block.serial = ++clock_;
    busy_ += block.size();
  }

  void give_back(Block* block) {
    const auto lock = lock_library();
    Blocks& idle = shelves_[block->kind].idle;
    idle.emplace_back(block);
    std::push_heap(idle.begin(), idle.end(), is_younger);
    busy_ -= block->size();
    idle_ += block->size();
  }

  /// Gives those to free, so that no more than twice the most that has ever been in use is left.
  Blocks make_room(std::int64_t wanted, bool drops_all) {
    const auto lock = lock_library();
    most_busy_ = std::max(most_busy_, busy_ + wanted);
    std::multimap<std::uint64_t, Shelf*> by_age;
    for (auto& [kind, shelf] : shelves_) by_age.emplace(shelf.last_use, &shelf);
    Blocks dropped;
    for (const auto& [age, shelf] : by_age) {
      while (!shelf->idle.empty() && (drops_all || busy_ + wanted + idle_ > 2 * most_busy_)) {
        idle_ -= dropped.emplace_back(std::move(shelf->idle.back()))->size();
        shelf->idle.pop_back();
      }
    }
    for (auto shelf = shelves_.begin(); shelf != shelves_.end();) {
      shelf = shelf->second.idle.empty() ? shelves_.erase(shelf) : std::next(shelf);
    }
    return dropped;
  }

 private:
  struct Shelf {
    Blocks idle;  // a heap
    std::uint64_t last_use = 0;
  };

  static bool is_younger(const std::unique_ptr<Block>& a, const std::unique_ptr<Block>& b) {
    return a->serial > b->serial;
  }

  std::map<Kind, Shelf> shelves_;
  std::uint64_t clock_ = 0;
  std::int64_t busy_ = 0;
  std::int64_t idle_ = 0;
  std::int64_t most_busy_ = 1 << 24;
};

Pool& pool() {
  static auto& only = *new Pool;  // never destroyed, since arrays may die during exit
  return only;
}

/// By at most a quarter, so that an array whose extents vary finds a buffer too.
std::int64_t rounded_up(std::size_t bytes) {
  bytes = std::max<std::size_t>(bytes, 1);
  std::size_t step = 1024;
  while (step * 8 <= bytes) step *= 2;
  return static_cast<std::int64_t>((bytes + step - 1) / step * step);
}

Block* new_block(const Kind& kind, const Place& place, const char* label) {
  auto block = std::make_unique<Block>();
  block->kind = kind;
  block->destroy = [](vb_keeper* self) { pool().give_back(static_cast<Block*>(self)); };
  const std::int64_t size = block->size();
  const vb_array bytes = describe_shape({VB_UINT, 1}, 1, &size);
  pool().make_room(size, false);
  block->allocation = reclaiming([&] { return allocate(bytes, place, label); });
  if (bindings != nullptr && *label != '\0')
    block->event = bindings.load()->note_allocation(block->allocation.array, label);
  pool().add(*block);
  return block.release();
}

}  // namespace

void free_idle_buffers() {
  pool().make_room(0, true);
  free_dead_memory();
}

Buffer take_buffer(const vb_array& pattern, const Place& place, const char* label) {
  const Stream* const stream = place.space != VB_HOST_SPACE ? stream_at(place) : nullptr;
  const bool is_captured = stream != nullptr && stream->is_capturing();
  const std::uint64_t user = is_captured         ? of_ended_graph
                             : stream != nullptr ? stream->id()
                                                 : of_whole_device;
  const Kind kind{place.runtime, place.space, place.device, rounded_up(bytes_in(pattern)), user};
  Block* block = pool().take(kind);
  if (block == nullptr) block = new_block(kind, place, label);
  block->count = 1;
  block->label = label;
  Buffer buffer{pattern, Kept(block)};
  if (is_captured) cuda::keep_with_capture(stream->handle(), buffer.keeper);
  disown(buffer.array);
  buffer.array.keeper = block;
  buffer.array.data = block->allocation.array.data;
  buffer.array.runtime = place.runtime;
  buffer.array.space = place.space;
  buffer.array.device = place.device;
  buffer.array.readonly = 0;
  return buffer;
}

}  // namespace viewbridge::core
