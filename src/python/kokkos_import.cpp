#include "python/kokkos_import.hpp"

#include <cstdint>

#include "core/array.hpp"
#include "core/cuda_driver.hpp"
#include "core/errors.hpp"
#include "core/requirement.hpp"
#include "core/space.hpp"
#include "python/import_array.hpp"
#include "python/numpy_api.hpp"
#include "python/view.hpp"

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

/// The View that a NumPy array or a memoryview was made from, if any.
const vb_array* origin_of(PyObject* object) {
  while (object != nullptr && !is_view(object)) {
    if (PyArray_Check(object)) {
      object = PyArray_BASE(as_ndarray(object));
    } else {
      object = PyMemoryView_Check(object) ? PyMemoryView_GET_BASE(object) : nullptr;
    }
  }
  return object != nullptr ? &array_of(object) : nullptr;
}

/// The Kokkos allocation that `array` lies in, where it is known. Without this, each round of
/// `state = step.call<View>(state)` would add a link to a chain of owners.
void* find_allocation(nb::handle object, const vb_array& array, const vb_requirement& requirement) {
  const auto holds_array = [&](const vb_array* candidate) {
    return candidate != nullptr && candidate->runtime == requirement.runtime &&
           candidate->allocation != nullptr && candidate->owner == nullptr &&
           core::contains(*candidate, array);
  };
  if (const vb_array* origin = origin_of(object.ptr()); holds_array(origin)) {
    return origin->allocation;
  }
  const vb_call* call = requirement.call;
  for (std::uint32_t index = 0; call != nullptr && index < call->argument_count; ++index) {
    if (call->arguments[index].kind == VB_OBJECT_ARGUMENT) continue;
    const auto* argument = static_cast<const vb_array*>(call->arguments[index].value);
    if (holds_array(argument)) return argument->allocation;
  }
  return nullptr;
}

}  // namespace

vb_array import_for_kokkos(nb::handle object, const vb_requirement& requirement) {
  if (requirement.runtime->is_initialized() == 0) {
    throw core::Refusal(
        "Kokkos is not initialized. Convert between Kokkos::initialize and Kokkos::finalize.");
  }
  Imported imported = import_array(object);
  vb_array& array = imported.array;
  const std::int32_t device = expected_device(requirement);
  refine_place(array, requirement.space, device);
  core::require(requirement, device, array);

  // A View whose own execution space is the host's is read there without a fence.
  const core::Side side =
      core::belongs_to_device(requirement.space) ? core::Side::device : core::Side::host;
  if (array.space != VB_HOST_SPACE && array.runtime == nullptr) array.runtime = requirement.runtime;
  core::order_after_queued(core::place_of(array), side);

  array.runtime = requirement.runtime;
  array.allocation = find_allocation(object, array, requirement);
  if (array.allocation != nullptr) {
    Py_INCREF(array.owner);
  } else {
    array.owner = make_view(array, Role::used_by_kokkos).release().ptr();
  }
  return array;
}

}  // namespace viewbridge::python
