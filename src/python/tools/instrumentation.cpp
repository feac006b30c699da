#include "python/tools/instrumentation.hpp"

#include <string>

#include "array/array.hpp"
#include "array/ownership.hpp"
#include "device/order/ordering.hpp"
#include "tools/sources/source.hpp"

namespace viewbridge::python {
namespace {

void fence_for_tools() {
  try {
    core::fence_all();
  } catch (const std::exception&) {
    return;  // a device's error is sticky, so the program's own next call reports it
  }
}

}  // namespace

void RegionEvent::push(const char* name) { tools::push_region(name, &fence_for_tools); }
void RegionEvent::pop() { tools::pop_region(&fence_for_tools); }

bool begin_copy_event(const vb_array& destination, const vb_array& source) {
  if (!tools::is_anyone_listening()) return false;
  const bool fills = core::element_count(source) == 1 && core::element_count(destination) != 1;
  const std::string to = core::label_of(destination);
  const std::string from = fills ? "Scalar" : core::label_of(source);  // Kokkos's word
  tools::begin_copy({destination.space, to.c_str(), destination.data},
                    {source.space, from.c_str(), source.data}, core::bytes_in(destination));
  return true;
}

void fence_with_event() {
  const tools::FenceEvent event("viewbridge::fence");
  tools::fence_unheard(&core::fence_all);
}

}  // namespace viewbridge::python
