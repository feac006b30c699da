#include "call/returned_array.hpp"

#include <algorithm>
#include <string>

#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "call/arguments.hpp"
#include "device/copies/assignment.hpp"
#include "device/order/ordering.hpp"

namespace viewbridge::call {

void fill_out_argument(const vb_call& call, vb_array returned) {
  const Arguments arguments(call);
  const std::vector<Node>& nodes = arguments.nodes();
  const auto is_out = [](const Node& node) { return node.is_out(); };
  const auto count = std::count_if(nodes.begin(), nodes.end(), is_out);
  if (count == 0) return;
  if (count > 1) {
    throw core::Refusal(call.name + (", result: expected " + std::to_string(count)) +
                        " for the out arguments, got 1. Write them in place, and return nothing.");
  }
  const Node& out = *std::find_if(nodes.begin(), nodes.end(), is_out);
  core::in_operation([&] { return call.name + (", " + arguments.mention(out)); },
                     [&] {
                       admit(returned);
                       core::require_copyable(*out.array, returned);
                     });
  core::assign_all({{*out.array, returned}});
  // The routine's array may be freed as soon as this returns.
  const core::Place place = core::place_of(returned);
  if (core::needs_order(place)) core::order_after_queued(place, core::Side::host);
}

}  // namespace viewbridge::call
