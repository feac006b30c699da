#include "python/c_api.hpp"

#include <viewbridge/abi.h>

#include <cstdint>

#include "core/errors.hpp"
#include "core/host_description.hpp"
#include "core/ordering.hpp"
#include "core/runtimes.hpp"
#include "core/space.hpp"
#include "python/callbacks.hpp"
#include "python/function_call.hpp"
#include "python/import_array.hpp"
#include "python/kokkos_import.hpp"
#include "python/recording/comparison.hpp"
#include "python/recording/recorder.hpp"
#include "python/view.hpp"
#include "tools/attached.hpp"

namespace viewbridge::python {
namespace {

template <class Action>
std::int32_t status_in(const char* operation, const Action& action) {
  return status_of([&] { core::in_operation(operation, action); });
}

std::int32_t attach(const vb_runtime* runtime) {
  return status_of([&] {
    tools::attach(*runtime);  // first, since the core may go on to initialize it
    core::attach(*runtime);
    tools::refresh_attached();
  });
}

std::int32_t to_python(vb_array* array, PyObject** view) {
  return status_in("to_python", [&] {
    admit(*array);
    // Python may hold an array over this memory from an earlier call, and use that.
    if (core::device_can_read(array->space)) {
      core::order_after_queued(core::place_of(*array), core::Side::device);
    }
    *view = make_view(*array, Role::shared, extension_view_type).release().ptr();
  });
}

std::int32_t from_python(const char* context, PyObject* object, const vb_requirement* requirement,
                         vb_array* array) {
  return status_in(context, [&] {
    *array = requirement->runtime != nullptr ? import_for_kokkos(object, *requirement)
                                             : import_for_c(object, *requirement);
  });
}

std::int32_t is_array_object(PyObject* object) { return is_array(object) ? 1 : 0; }

std::int32_t call(const vb_call* description, PyObject** result) {
  return status_of([&] {
    nb::object returned = call_function(*description, result != nullptr);
    if (result != nullptr) *result = returned.release().ptr();
  });
}

std::int32_t wait(const vb_runtime* runtime, const vb_instance* instance, PyObject* object) {
  return status_in("wait", [&] {
    const Imported imported = import_array(object);
    core::Place place = core::place_of(imported.array);
    if (place.space == VB_HOST_SPACE) return;  // Python's work on the host is complete
    if (place.runtime == nullptr) place.runtime = runtime;
    core::order_after_queued(
        place, place.device == instance->device ? core::Side::device : core::Side::host);
  });
}

std::int32_t publish(const vb_runtime* runtime, std::int32_t space) {
  return status_of([&] {
    core::order_after_queued(core::place_in(*runtime, space),
                             core::host_can_read(space) ? core::Side::host : core::Side::device);
  });
}

std::int32_t describe(const char* context, const void* data, vb_dtype dtype, std::int32_t space,
                      std::int32_t rank, const std::int64_t* extents, const std::int64_t* strides,
                      vb_array* array) {
  return status_in(context, [&] {
    const std::int32_t readonly = array->readonly;
    *array = core::describe_for_host(array->runtime, data, dtype, space, rank, extents, strides);
    array->readonly = readonly;
  });
}

std::int32_t takes_host_arrays(PyObject* callable) { return needs_host_arrays(callable) ? 1 : 0; }

std::int32_t recorded_call(const vb_call* description, PyObject** result) {
  return status_of([&] {
    nb::object returned = call_and_record(*description, result != nullptr);
    if (result != nullptr) *result = returned.release().ptr();
  });
}

std::int32_t begin_record(const vb_call* call, PyObject** pending) {
  return status_of([&] { *pending = record_before(*call).release().ptr(); });
}

std::int32_t end_record(PyObject* pending, const vb_call* call, PyObject* result,
                        const char* error) {
  return status_of([&] { record_after(pending, call, result, error); });
}

std::int32_t begin_shadow(const vb_call* call, std::int32_t wants_result, PyObject** pending) {
  return status_of([&] { *pending = shadow_before(*call, wants_result != 0).release().ptr(); });
}

std::int32_t end_shadow(PyObject* pending, const vb_call* call, PyObject* result,
                        void (*report)(void*, const vb_difference*), void* context) {
  return status_of([&] { shadow_after(pending, *call, result, report, context); });
}

std::int32_t begin_guard(const vb_call* call, PyObject** pending) {
  return status_of([&] { *pending = guard_before(*call).release().ptr(); });
}

std::int32_t end_guard(PyObject* pending, PyObject* result, std::int32_t failed) {
  return status_of([&] { guard_after(pending, result, failed != 0); });
}

std::int32_t begin_callback(PyObject** pending) {
  return status_in("callback", [&] { *pending = callback_before().release().ptr(); });
}

std::int32_t end_callback(PyObject* pending) {
  return status_in("callback", [&] { callback_after(pending); });
}

vb_api table{sizeof(vb_api),     VB_ABI_VERSION, &attach,         &to_python,    &from_python,
             &is_array_object,   &call,          &wait,           &publish,      &describe,
             &takes_host_arrays, &begin_record,  &end_record,     &begin_shadow, &end_shadow,
             &begin_guard,       &end_guard,     &begin_callback, &end_callback};

}  // namespace

void add_c_api(nb::module_& module) {
  if (is_recording()) table.call = &recorded_call;  // so that a plain call tests nothing
  module.attr("_C_API") = checked(PyCapsule_New(&table, VB_API_CAPSULE, nullptr));
}

}  // namespace viewbridge::python
