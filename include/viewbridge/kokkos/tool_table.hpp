// Kokkos Tools' table of callbacks, as plain function pointers.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstring>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

using ToolCallback = void (*)();
using Kokkos::Tools::Experimental::EventSet;

static_assert(offsetof(EventSet, request_tool_settings) == 27 * sizeof(ToolCallback) &&
                  offsetof(EventSet, declare_optimization_goal) == 42 * sizeof(ToolCallback),
              "viewbridge: this Kokkos has moved its tool callbacks; upgrade viewbridge");

VIEWBRIDGE_LOCAL inline void get_tool_callbacks(ToolCallback* slots, std::size_t count) {
  const EventSet events = Kokkos::Tools::Experimental::get_callbacks();
  std::memcpy(static_cast<void*>(slots), &events, count * sizeof(ToolCallback));
}

VIEWBRIDGE_LOCAL inline void set_tool_callbacks(const ToolCallback* slots, std::size_t count) {
  EventSet events = Kokkos::Tools::Experimental::get_callbacks();
  std::memcpy(&events, static_cast<const void*>(slots), count * sizeof(ToolCallback));
  Kokkos::Tools::Experimental::set_callbacks(events);
}

}  // namespace viewbridge::detail
