#include "python/new_view.hpp"

#include <utility>

#include "core/array.hpp"
#include "core/copy.hpp"
#include "python/capsule.hpp"
#include "python/view.hpp"

namespace viewbridge::python {

nb::object new_view(const vb_array& pattern, const core::Place& place, nb::handle label,
                    core::Contents contents) {
  core::Allocation allocation = contents == core::Contents::zeros
                                    ? core::allocate_zeros(pattern, place, text_of(label))
                                    : core::allocate(pattern, place, text_of(label));
  const nb::object owner = capsule_of(OwnedMemory{std::move(allocation.memory), nb::borrow(label)});
  allocation.array.owner = owner.ptr();
  return make_view(allocation.array, Role::shared);
}

vb_array copy_pattern(const vb_array& source) {
  return core::packed(source, source.layout == VB_LAYOUT_LEFT ? VB_LAYOUT_LEFT : VB_LAYOUT_RIGHT);
}

nb::object copy_view(const vb_array& source, const core::Place& place) {
  nb::object view =
      new_view(copy_pattern(source), place, label_of(source), core::Contents::undefined);
  core::copy(array_of(view), source);
  return view;
}

}  // namespace viewbridge::python
