#include "python/protocols/kokkos_import.hpp"

#include <cstdint>
#include <string>

#include "array/array.hpp"
#include "device/cuda_driver.hpp"
#include "array/errors.hpp"
#include "device/host_description.hpp"
#include "array/requirement.hpp"
#include "array/space.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

std::int32_t expected_device(const vb_requirement& requirement) {
  const vb_instance* instance = requirement.call != nullptr ? requirement.call->instance : nullptr;
  if (instance != nullptr && instance->device != VB_ANY) return instance->device;
  return core::place_in(*requirement.runtime, requirement.space).device;
}

/// NumPy cannot say that its memory is pinned or managed, and an empty array has no place at all.
void refine_place(vb_array& array, std::int32_t space, std::int32_t device) {
  if (core::element_count(array) == 0) {
    if (core::belongs_to_device(array.space) != core::belongs_to_device(space)) return;
    array.space = space;
    array.device = device;
  } else if (array.space == VB_HOST_SPACE && core::space_info(space).vendor == core::Vendor::cuda) {
    if (const auto location = core::cuda::locate(array.data)) {
      array.space = location->space;
      array.device = location->device;
    }
  }
}

/// A View whose own execution space is the host's is read there without a fence.
core::Side side_for(std::int32_t space) {
  return core::belongs_to_device(space) ? core::Side::device : core::Side::host;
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
  array.allocation = nullptr;
  array.owner = view.ptr();
  array.owner = make_view(array, Role::used_by_kokkos).release().ptr();
  return array;
}

vb_array import_for_kokkos(nb::handle object, const vb_requirement& requirement) {
  if (requirement.runtime->is_initialized() == 0) {
    throw core::Refusal(
        "Kokkos is not initialized. Convert between Kokkos::initialize and Kokkos::finalize, "
        "and with a GPU not in the child of a fork.");
  }
  Imported imported = import_to_keep(object);
  vb_array& array = imported.array;
  const std::int32_t device = expected_device(requirement);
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
  const bool allocation_suffices = array.owner == nullptr;
  array.owner = make_view(array, Role::used_by_kokkos).release().ptr();
  if (!allocation_suffices) array.allocation = nullptr;
  return array;
}

}  // namespace viewbridge::python
