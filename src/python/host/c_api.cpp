#include <viewbridge/python/table.h>

#include <cstdint>
#include <viewbridge/python/gil.hpp>

#include "array/errors.hpp"
#include "array/space.hpp"
#include "call/failure.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "python/function/abi_values.hpp"
#include "python/function/function_call.hpp"
#include "python/host/python_model.hpp"
#include "python/parts.hpp"
#include "python/protocols/import_array.hpp"
#include "python/protocols/kokkos_import.hpp"
#include "python/recording/recorder.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

template <class Action>
std::int32_t status_in(const char* operation, const Action& action) {
  const core::StreamScope whole_device;  // even inside a call, since no instance is named
  return status_of([&] { core::in_operation(operation, action); });
}

void note_origin(nb::handle view) { view_of(view).origin = origin_here(array_of(view)); }

std::int32_t to_python(vb_array* array, PyObject** view) {
  return status_in("to_python", [&] {
    nb::object made = export_array(*array);
    note_origin(made);
    release_departed();
    *view = made.release().ptr();
  });
}

std::int32_t from_python(const char* context, PyObject* object, const vb_requirement* requirement,
                         vb_array* array) {
  return status_in(context, [&] {
    *array = import_for_kokkos(object, *requirement, nullptr);
    note_origin(kept_object(array->keeper));
  });
}

std::int32_t is_array_object(PyObject* object) { return is_array(object) ? 1 : 0; }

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
  const core::StreamScope whole_device;
  return status_of([&] { core::publish(*runtime, space); });
}

std::int32_t takes_host_arrays(PyObject* callable) { return needs_host_arrays(callable) ? 1 : 0; }

std::int32_t has_graphs(PyObject* callable) { return Replayer(callable) ? 1 : 0; }

std::int32_t announce_callable(PyObject* callable, const char* name) {
  return status_of([&] { announce(callable, name); });
}

std::int32_t new_model(PyObject* callable, const char* name, vb_model** model) {
  return status_of([&] { *model = make_model(callable, name); });
}

/// C's caller holds the GIL, but has no vb::Gil to keep the host's state.
template <class Action>
std::int32_t keeping_host_state(const Action& action) {
  const detail::HostState host;
  if (host.is_watched()) detail::PythonHooks::begin_watch();
  const std::int32_t status = status_of(action);
  if (host.is_watched()) detail::PythonHooks::end_watch();
  return status;
}

std::int32_t call_from_c(PyObject* callable, const vb_call* call, PyObject** result) {
  return keeping_host_state([&] {
    nb::object returned =
        call_and_record(callable, *call, result != nullptr ? ResultUse::kept : ResultUse::dropped);
    if (result != nullptr) *result = returned.release().ptr();
  });
}

std::int32_t from_python_to_c(const char* context, PyObject* object,
                              const vb_requirement* requirement, vb_array* array) {
  return keeping_host_state([&] {
    const core::StreamScope whole_device;
    *array = core::in_operation(context, [&] { return import_for_c(object, *requirement); });
    note_origin(array->owner);
  });
}

void raise_error() {
  call::Failure failure(*call::latest_error());
  raise(failure);
}

}  // namespace

void add_c_api(nb::module_& module) {
  static vb_api table{VB_ABI_VERSION,
                      0,
                      vb_library_table(VB_ABI_VERSION),
                      &detail::open_gil_scopes,
                      &to_python,
                      &from_python,
                      &is_array_object,
                      &wait,
                      &publish,
                      &call_for_host,
                      &takes_host_arrays,
                      &has_graphs,
                      &announce_callable,
                      &new_model,
                      &call_from_c,
                      &from_python_to_c,
                      &raise_error};
  module.attr("_C_API") = checked(PyCapsule_New(&table, VB_API_CAPSULE, nullptr));
}

}  // namespace viewbridge::python
