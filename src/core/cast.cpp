#include "core/cast.hpp"

#include <cstddef>
#include <utility>

#include "core/allocation.hpp"
#include "core/array.hpp"
#include "core/backend.hpp"
#include "core/blocking.hpp"
#include "core/copy.hpp"
#include "core/errors.hpp"
#include "core/ordering.hpp"
#include "core/requirement.hpp"
#include "core/runtimes.hpp"

namespace viewbridge::core {
namespace {

/// A plan whose run and steps count real numbers, of which a complex element has two.
CopyPlan plan_cast(vb_array destination, vb_array source) {
  const int to_size = precision_of(destination.dtype);
  const int from_size = precision_of(source.dtype);
  destination.dtype.itemsize = source.dtype.itemsize = source.dtype.kind == VB_COMPLEX ? 2 : 1;
  CopyPlan plan = plan_copy(destination, source);
  plan.to += (plan.to - static_cast<char*>(destination.data)) * (to_size - 1);
  plan.from += (plan.from - static_cast<char*>(source.data)) * (from_size - 1);
  return plan;
}

template <Written Which, class To, class From>
void cast_one(To& to, From from) {
  const auto converted = static_cast<To>(from);
  to = Which == Written::changes && static_cast<From>(to) == from ? to : converted;
}

template <Written Which, class To, class From>
void cast_loops(const CopyPlan& plan, int depth, To* __restrict to, const From* __restrict from) {
  if (depth == 0) {
    for (std::int64_t i = 0; i < plan.run; ++i) cast_one<Which>(to[i], from[i]);
    return;
  }
  const Loop loop = plan.loops[depth - 1];
  if (depth == 1 && plan.run == 1) {
    for (std::int64_t i = 0; i < loop.count; ++i) {
      cast_one<Which>(to[i * loop.to_step], from[i * loop.from_step]);
    }
    return;
  }
  for (std::int64_t i = 0; i < loop.count; ++i) {
    cast_loops<Which>(plan, depth - 1, to + (i * loop.to_step), from + (i * loop.from_step));
  }
}

template <class To, class From>
void cast_on_host(const CopyPlan& plan, Written written) {
  const auto run = written == Written::all ? &cast_loops<Written::all, To, From>
                                           : &cast_loops<Written::changes, To, From>;
  run(plan, plan.depth, reinterpret_cast<To*>(plan.to), reinterpret_cast<const From*>(plan.from));
}

/// The host's own kernel needs no other library, and serves every back end.
bool kokkos_can_cast(const Place& place, const CopyPlan& plan) {
  const vb_runtime* kokkos = place.runtime;
  return has_gpu_space(kokkos, place.space) && is_live(kokkos) &&
         kokkos->size > offsetof(vb_runtime, queue_cast) && kokkos->device() == place.device &&
         plan.depth < VB_MAX_RANK;
}

void cast_through_host(const vb_array& destination, const vb_array& source, Written written) {
  const Allocation to = allocate(packed(destination, VB_LAYOUT_RIGHT), host_place, "");
  const Allocation from = allocate(packed(source, VB_LAYOUT_RIGHT), host_place, "");
  copy(from.array, source);
  if (written == Written::changes) copy(to.array, destination);
  cast(to.array, from.array, written);
  copy(destination, to.array);
}

}  // namespace

void cast(const vb_array& destination, const vb_array& source, Written written) {
  CastBatch batch;
  batch.add(destination, source, written);
  batch.flush();
}

void CastBatch::add(const vb_array& destination, const vb_array& source, Written written) {
  if (element_count(destination) == 0) return;
  require_natural_alignment(destination);
  require_natural_alignment(source);
  const CopyPlan plan = plan_cast(destination, source);
  const bool widens = destination.dtype.itemsize > source.dtype.itemsize;
  // Touching managed memory on the host would move its pages there.
  const bool on_host = host_can_read(destination.space) && host_can_read(source.space) &&
                       !(belongs_to_device(destination.space) && belongs_to_device(source.space));
  if (on_host) {
    order_after_queued(place_of(source), Side::host);
    order_after_queued(place_of(destination), Side::host);
    run_unlocked([&] {
      widens ? cast_on_host<double, float>(plan, written)
             : cast_on_host<float, double>(plan, written);
    });
    return;
  }
  const Place place = place_of(belongs_to_device(destination.space) ? destination : source);
  if (kokkos_can_cast(place, plan)) {
    hold_back(place, plan, widens, written);
    return;
  }
  order_after_queued(place, Side::device);
  if (backend_for(place).try_cast(place, plan, widens, written)) {
    order_after_queued(place, Side::device);
  } else {
    cast_through_host(destination, source, written);
  }
}

void CastBatch::hold_back(const Place& place, const CopyPlan& plan, bool widens, Written written) {
  if (place.runtime != place_.runtime) flush();
  place_ = place;
  vb_array to{};
  vb_array from{};
  to.dtype = {VB_FLOAT, widens ? std::uint16_t{8} : std::uint16_t{4}};
  to.data = plan.to;
  from.data = const_cast<char*>(plan.from);
  const auto add_axis = [&](const Loop& loop) {
    to.extents[to.rank] = from.extents[from.rank] = loop.count;
    to.strides[to.rank++] = loop.to_step;
    from.strides[from.rank++] = loop.from_step;
  };
  for (int index = plan.depth - 1; index >= 0; --index) add_axis(plan.loops[index]);
  if (plan.run > 1) add_axis({plan.run, 1, 1});
  waiting_.push_back({to, from, written == Written::changes ? 1 : 0});
}

void CastBatch::launch() {
  const std::vector<Waiting> casts = std::exchange(waiting_, {});
  const vb_runtime& kokkos = *place_.runtime;
  order_after_queued(place_, Side::device);
  if (kokkos.size > offsetof(vb_runtime, queue_casts)) {
    std::vector<const vb_array*> destinations;
    std::vector<const vb_array*> sources;
    std::vector<std::int32_t> only_changes;
    for (const Waiting& each : casts) {
      destinations.push_back(&each.destination);
      sources.push_back(&each.source);
      only_changes.push_back(each.only_changes);
    }
    check_kokkos(
        kokkos.queue_casts(destinations.data(), sources.data(), only_changes.data(), casts.size()));
  } else {
    for (const Waiting& each : casts) {
      check_kokkos(kokkos.queue_cast(&each.destination, &each.source, each.only_changes));
    }
  }
  order_after_queued(place_, Side::device);
}

}  // namespace viewbridge::core
