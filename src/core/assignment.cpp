#include "core/assignment.hpp"

#include <algorithm>

#include "core/allocation.hpp"
#include "core/array.hpp"
#include "core/errors.hpp"
#include "core/host_copy.hpp"
#include "core/ordering.hpp"
#include "core/space.hpp"

namespace viewbridge::core {
namespace {

Side side_of(const Assignment& assignment) {
  return host_can_read(assignment.destination.space) && host_can_read(assignment.source.space)
             ? Side::host
             : Side::device;
}

void assign(const vb_runtime& runtime, const Assignment& assignment, Side side) {
  order_after_queued(place_of(assignment.source), side);
  order_after_queued(place_of(assignment.destination), side);
  if (side == Side::host) {
    copy_on_host(assignment.destination, assignment.source);
  } else {
    check_kokkos(runtime.queue_copy(&assignment.destination, &assignment.source));
    order_after_queued(place_of(assignment.destination), side);
  }
}

}  // namespace

void assign_all(const vb_runtime& runtime, std::vector<Assignment> assignments) {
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
    const Side side = side_of(assignment);
    const Place place = side == Side::host
                            ? host_place
                            : Place{&runtime, runtime.default_space, assignment.destination.device};
    staging.push_back(allocate(packed(source, VB_LAYOUT_RIGHT), place, "viewbridge::staging"));
    const vb_array& staged = staging.back().array;
    assign(runtime, {staged, source}, side);
    assignment.source = staged;
  }
  for (const Assignment& assignment : assignments) assign(runtime, assignment, side_of(assignment));
}

}  // namespace viewbridge::core
