#include "device/assignment.hpp"

#include <algorithm>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/host_copy.hpp"
#include "array/space.hpp"
#include "device/allocation.hpp"
#include "device/cast.hpp"
#include "device/copy.hpp"
#include "device/ordering.hpp"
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
    check_kokkos(place.runtime->queue_copy(&destination, &source));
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

  std::vector<Allocation> staging;
  for (Assignment& assignment : assignments) {
    const vb_array& source = assignment.source;
    const auto overwrites = [&](const Assignment& other) {
      return may_overlap(other.destination, source);
    };
    if (std::none_of(assignments.begin(), assignments.end(), overwrites)) continue;
    const Place place = is_on_host(assignment) ? host_place : device_of(assignment);
    staging.push_back(allocate(packed(source, VB_LAYOUT_RIGHT), place, "viewbridge::staging"));
    const vb_array& staged = staging.back().array;
    assign({staged, source});
    assignment.source = staged;
  }
  for (const Assignment& assignment : assignments) assign(assignment);
}

}  // namespace viewbridge::core
