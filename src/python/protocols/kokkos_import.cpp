#include "python/protocols/kokkos_import.hpp"

#include <cstdint>
#include <string>
#include <viewbridge/python/object.hpp>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "array/space.hpp"
#include "device/host_description.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

std::int32_t expected_device(const vb_requirement& requirement, const vb_instance* instance) {
  if (instance != nullptr && instance->device != VB_ANY) return instance->device;
  return core::place_in(*requirement.runtime, requirement.space).device;
}

/// NumPy cannot say that its memory is pinned or managed, and an empty array has no place at all.
void refine_place(vb_array& array, std::int32_t space, std::int32_t device) {
  if (core::element_count(array) == 0) {
    if (core::belongs_to_device(array.space) != core::belongs_to_device(space)) return;
    array.space = space;
    array.device = device;
  } else if (array.space == VB_HOST_SPACE) {
    if (const auto location = core::locate(core::vendor_of(space), array.data)) {
      array.space = location->space;
      array.device = location->device;
    }
  }
}

/// A View whose own execution space is the host's is read there without a fence.
core::Side side_for(std::int32_t space) {
  return core::belongs_to_device(space) ? core::Side::device : core::Side::host;
}

struct KeptObject {
  Object object;
  std::string label{};
};

/// Its keeper, which is a new reference, keeps the memory from reuse under the kernels queued so
/// far.
vb_array with_keeper(vb_array array, nb::handle source) {
  release_departed();
  const nb::object view = make_view(array, Role::used_by_kokkos);
  if (const core::Stream* const stream = core::stream_at(core::place_of(array))) {
    view_of(view).origin.stream = stream->id();
    // Freeing SYCL's memory waits for nothing.
    if (stream->vendor() != core::Vendor::sycl && !core::host_can_read(array.space) &&
        is_freed_in_stream_order(source))
      set_role(view_of(view), Role::lent);
  }
  core::Kept keeper = keep_for_host(view);
  std::string& label = core::Boxed<KeptObject>::in(keeper.get()).label;
  label = text_of(label_of(array));
  keeper.get()->label = label.c_str();
  if (array.owner != nullptr || array.keeper != nullptr)
    array.allocation = nullptr;  // it would not suffice
  array.owner = nullptr;
  array.keeper = keeper.release();
  return array;
}

}  // namespace

vb_array import_for_c(nb::handle object, vb_requirement requirement) {
  core::require_known_dtype(requirement.dtype);
  core::require_supported_rank(requirement.max_rank);
  if (requirement.layout < VB_LAYOUT_RIGHT || requirement.layout > VB_LAYOUT_STRIDE) {
    throw core::Refusal("expected a vb_layout or VB_ANY, got " +
                        std::to_string(requirement.layout) + ".");
  }
  const nb::object view = as_view(object);
  vb_array array = array_of(view);
  if (requirement.space == VB_ANY) requirement.space = array.space;
  core::require_known_space(requirement.space);
  refine_place(array, requirement.space, array.device);
  core::require(requirement, array.device, array);
  core::order_after_queued(core::place_of(array), side_for(requirement.space));
  release_departed();
  core::disown(array);
  array.owner = view.ptr();
  array.owner = make_view(array, Role::used_by_kokkos).release().ptr();
  return array;
}

vb_array import_for_kokkos(nb::handle object, const vb_requirement& requirement,
                           const vb_instance* instance) {
  if (requirement.runtime->is_initialized() == 0) {
    throw core::Refusal(
        "Kokkos is not initialized. Convert between Kokkos::initialize and Kokkos::finalize, "
        "and with a GPU not in the child of a fork.");
  }
  Imported imported = import_to_keep(object);
  vb_array& array = imported.array;
  const std::int32_t device = expected_device(requirement, instance);
  refine_place(array, requirement.space, device);
  core::require(requirement, device, array);

  if (array.space != VB_HOST_SPACE && array.runtime == nullptr) array.runtime = requirement.runtime;
  core::order_after_queued(core::place_of(array), side_for(requirement.space));

  // Only its own Kokkos can count an allocation, so that of another stays behind a View.
  if (array.allocation != nullptr && array.runtime != requirement.runtime) {
    array.allocation = nullptr;
    array.owner = imported.owner.ptr();
  }
  array.runtime = requirement.runtime;
  return with_keeper(array, object);
}

vb_array import_for_host(nb::handle object) {
  const nb::object view = as_view(object);
  core::order_after_queued(core::place_of(array_of(view)), side_for(array_of(view).space));
  return with_keeper(array_of(view), object);
}

core::Kept keep_for_host(nb::handle object) {
  return core::Kept(new core::Boxed<KeptObject>(Object::steal(object.inc_ref().ptr())));
}

nb::handle kept_object(vb_keeper* keeper) {
  return core::Boxed<KeptObject>::in(keeper).object.get();
}

}  // namespace viewbridge::python
