#include "python/recording/snapshots.hpp"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "array/array.hpp"
#include "device/copy.hpp"
#include "python/view/new_view.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

/// Pinning memory, or first touching it, costs more than copying into it.
class Buffers {
 public:
  nb::object take(const core::Place& place, std::size_t bytes) {
    const std::int64_t size = rounded_up(bytes);
    Shelf& shelf = shelves_[{place.runtime, place.space, place.device, size}];
    shelf.last_use = ++takes_;
    nb::object buffer;
    const auto idle = std::find_if(shelf.buffers.begin(), shelf.buffers.end(), is_idle);
    if (idle != shelf.buffers.end()) {
      buffer = std::move(*idle);
      shelf.buffers.erase(idle);
    } else {
      drop_idle(size);
      buffer = new_view(core::describe_shape({VB_UINT, 1}, 1, &size), place,
                        nb::str("viewbridge::snapshot"), core::Contents::undefined);
    }
    return shelf.buffers.emplace_back(std::move(buffer));
  }

 private:
  struct Shelf {
    std::deque<nb::object> buffers;  // the first to come back are in front
    std::uint64_t last_use = 0;
  };

  static std::int64_t size_of(const nb::object& buffer) { return array_of(buffer).extents[0]; }
  static bool is_idle(const nb::object& buffer) { return Py_REFCNT(buffer.ptr()) == 1; }

  /// By at most a quarter, so that an array whose extents vary finds a buffer too.
  static std::int64_t rounded_up(std::size_t bytes) {
    std::size_t step = 256;
    while (step * 8 <= bytes) step *= 2;
    return static_cast<std::int64_t>((bytes + step - 1) / step * step);
  }

  /// The oldest go, until no more than twice the most that has ever been in use is left.
  void drop_idle(std::int64_t wanted) {
    std::int64_t busy = wanted;
    std::int64_t idle = 0;
    std::multimap<std::uint64_t, Shelf*> by_age;
    for (auto& [key, shelf] : shelves_) {
      for (const nb::object& buffer : shelf.buffers)
        (is_idle(buffer) ? idle : busy) += size_of(buffer);
      by_age.emplace(shelf.last_use, &shelf);
    }
    most_busy_ = std::max(most_busy_, busy);
    std::vector<nb::object> dropped;  // freeing lets other threads run, so it is last
    for (const auto& [age, shelf] : by_age) {
      while (busy + idle > 2 * most_busy_ && !shelf->buffers.empty() &&
             is_idle(shelf->buffers.front())) {
        idle -= size_of(dropped.emplace_back(std::move(shelf->buffers.front())));
        shelf->buffers.pop_front();
      }
    }
  }

  std::map<std::tuple<const vb_runtime*, std::int32_t, std::int32_t, std::int64_t>, Shelf> shelves_;
  std::uint64_t takes_ = 0;
  std::int64_t most_busy_ = 1 << 24;
};

nb::object snapshot(const vb_array& source, vb_array copy, const core::Place& place) {
  static auto& buffers = *new Buffers;  // never destroyed: Python may end first
  const nb::object buffer = buffers.take(place, core::bytes_in(copy));
  copy.data = array_of(buffer).data;
  copy.runtime = place.runtime;
  copy.space = place.space;
  copy.device = place.device;
  copy.readonly = 0;
  copy.allocation = nullptr;
  copy.owner = buffer.ptr();
  copy_with_event(copy, source);
  return make_view(copy, Role::lent);
}

core::Place host_place_for(const vb_array& source) {
  if (core::host_can_read(source.space)) return core::host_place;
  const auto is_its_pinned_space = [&](const core::SpaceInfo& space) {
    return space.vendor == core::space_info(source.space).vendor &&
           space.residence == core::Residence::pinned;
  };
  const auto* pinned = std::find_if(core::spaces.begin(), core::spaces.end(), is_its_pinned_space);
  return core::choose_place(static_cast<std::int32_t>(pinned - core::spaces.begin()),
                            source.device);
}

}  // namespace

nb::object snapshot_on_host(const vb_array& source) {
  nb::object view = snapshot(source, core::packed(source, VB_LAYOUT_RIGHT), host_place_for(source));
  // No kernel touches it any more, so reading it must not wait for any.
  vb_array& array = view_of(view).array;
  array.runtime = nullptr;
  array.space = VB_HOST_SPACE;
  array.device = 0;
  return view;
}

nb::object snapshot_beside(const vb_array& source) {
  return snapshot(source, copy_pattern(source), core::place_of(source));
}

}  // namespace viewbridge::python
