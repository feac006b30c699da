#include "python/view/new_view.hpp"

#include <utility>

#include "array/array.hpp"
#include "device/copies/copy.hpp"
#include "device/events.hpp"
#include "python/capsule.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {

nb::object new_view(const vb_array& pattern, const core::Place& place, nb::handle label,
                    core::Contents contents) {
  std::string name = text_of(label);
  core::Allocation allocation = core::allocate_for_user(pattern, place, name, contents);
  // Kokkos reports what it allocates itself.
  const bool is_ours =
      place.space == VB_HOST_SPACE || &core::backend_for(place) != &core::kokkos_backend();
  auto event =
      is_ours ? std::make_unique<AllocationEvent>(allocation.array, std::move(name)) : nullptr;
  const nb::object owner =
      capsule_of(OwnedMemory{std::move(allocation.memory), nb::borrow(label), std::move(event)});
  allocation.array.owner = owner.ptr();
  return make_view(allocation.array, Role::shared);
}

nb::object copy_view(const vb_array& source, const core::Place& place) {
  nb::object view =
      new_view(core::copy_pattern(source), place, label_of(source), core::Contents::undefined);
  core::copy_with_event(array_of(view), source);
  return view;
}

}  // namespace viewbridge::python
