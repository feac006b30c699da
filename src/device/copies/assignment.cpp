#include "device/copies/assignment.hpp"

#include <algorithm>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/host_copy.hpp"
#include "array/overlap.hpp"
#include "array/space.hpp"
#include "device/copies/cast.hpp"
#include "device/copies/copy.hpp"
#include "device/memory/buffer_pool.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {
namespace {

bool is_on_host(const Assignment& assignment) {
  return host_can_read(assignment.destination.space) && host_can_read(assignment.source.space);
}

/// Where the kernel runs, for one that is not on the host.
Place device_of(const Assignment& assignment) {
  return place_of(host_can_read(assignment.destination.space) ? assignment.source
                                                              : assignment.destination);
}

/// Otherwise the last one has to win.
bool have_distinct_destinations(const std::vector<Assignment>& assignments) {
  for (auto one = assignments.begin(); one != assignments.end(); ++one) {
    const auto collides = [&](const Assignment& other) {
      return may_share_elements(other.destination, one->destination);
    };
    if (std::any_of(assignments.begin(), one, collides)) return false;
  }
  return true;
}

}  // namespace

void assign(const Assignment& assignment) {
  const auto& [destination, source, options] = assignment;
  if (element_count(destination) == 0) return;
  const Place place = device_of(assignment);
  if (!same_dtype(destination.dtype, source.dtype)) {
    cast(destination, source, options);
  } else if (is_on_host(assignment)) {
    order_after_queued(place_of(source), Side::host);
    order_after_queued(place_of(destination), Side::host);
    copy_on_host(destination, source);
  } else if (!has_gpu_space(place.runtime, place.space) || !is_live(place.runtime)) {
    copy(destination, source);
  } else {
    order_after_queued(place, Side::device);
    check_kokkos(queue_on_stream(place, place.runtime->queue_copy, &destination, &source));
    order_after_queued(place, Side::device);
  }
}

void assign_all(std::vector<Assignment> assignments) {
  const auto does_nothing = [](const Assignment& assignment) {
    return element_count(assignment.source) == 0 ||
           same_elements(assignment.destination, assignment.source);
  };
  assignments.erase(std::remove_if(assignments.begin(), assignments.end(), does_nothing),
                    assignments.end());

  std::vector<Buffer> staging;
  for (Assignment& assignment : assignments) {
    const vb_array& source = assignment.source;
    const auto overwrites = [&](const Assignment& other) {
      return may_overlap(other.destination, source);
    };
    if (std::none_of(assignments.begin(), assignments.end(), overwrites)) continue;
    const Place place = is_on_host(assignment) ? host_place : device_of(assignment);
    staging.push_back(take_buffer(packed(source, VB_LAYOUT_RIGHT), place, "viewbridge::staging"));
    const vb_array& staged = staging.back().array;
    assign({staged, source});
    assignment.source = staged;
  }
  CastBatch casts;
  const bool are_apart = have_distinct_destinations(assignments);
  for (const Assignment& assignment : assignments) {
    if (same_dtype(assignment.destination.dtype, assignment.source.dtype) || !are_apart) {
      assign(assignment);
    } else {
      casts.add(assignment.destination, assignment.source, assignment.cast);
    }
  }
  casts.flush();
}

}  // namespace viewbridge::core
