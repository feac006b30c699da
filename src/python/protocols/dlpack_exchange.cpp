#include "python/protocols/dlpack_exchange.hpp"

#include <exception>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "device/order/stream_scope.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/protocols/dlpack_import.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python::dlpack {
namespace {

template <class Action>
int as_status(const Action& action) {
  return status_of([&] { core::in_operation("DLPack", action); }, PyExc_BufferError) == VB_OK ? 0
                                                                                              : -1;
}

/// The one function here that may be called without the GIL.
int allocate(Tensor* prototype, Versioned** result, void* context, ExchangeApi::SetError fail) {
  const nb::gil_scoped_acquire gil;
  try {
    const vb_array pattern =
        core::describe_shape(dtype_of(*prototype), prototype->rank, prototype->extents);
    const core::Place place =
        core::choose_place(space_of(prototype->device.type), prototype->device.id);
    const nb::object view = new_view(pattern, place, nb::str(""), core::Contents::undefined);
    *result = make_versioned(view, prototype->device);
    return 0;
  } catch (const std::exception& error) {
    const bool is_shortage = dynamic_cast<const core::OutOfMemory*>(&error) != nullptr;
    fail(context, is_shortage ? "MemoryError" : "RuntimeError", error.what());
    return -1;
  }
}

/// The table asks for no ordering. Doing it anyway keeps a reader safe that does not ask for it.
int export_object(void* object, Versioned** result) {
  return as_status([&] {
    const nb::object view = as_view(static_cast<PyObject*>(object));
    const Device device = device_of(array_of(view));
    const core::Side reader = device.type == cpu ? core::Side::host : core::Side::device;
    *result = make_versioned(hand_over(view, reader), device);
  });
}

int make_object(Versioned* tensor, void** result) {
  return as_status([&] { *result = as_view(make_capsule(tensor)).release().ptr(); });
}

int current_stream(std::int32_t device_type, std::int32_t device, void** stream) {
  const std::int32_t space = device_type == cuda ? VB_CUDA_SPACE : VB_HIP_SPACE;
  const bool has_streams = device_type == cuda || device_type == rocm;
  *stream = has_streams ? core::stream_on({nullptr, space, device}) : nullptr;
  return 0;
}

// There is no `describe_object`, since a bare description cannot say read-only.
ExchangeApi table{major_version, 3,       nullptr,        &allocate, &export_object,
                  &make_object,  nullptr, &current_stream};

}  // namespace

nb::object make_exchange_capsule() {
  return checked(PyCapsule_New(&table, ExchangeApi::capsule_name, nullptr));
}

}  // namespace viewbridge::python::dlpack
