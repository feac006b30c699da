#include "python/host/python_model.hpp"

#include <memory>
#include <string>
#include <viewbridge/python/interpreter.hpp>
#include <viewbridge/python/lookup.hpp>

#include "array/bindings.hpp"
#include "array/blocking.hpp"
#include "call/failure.hpp"
#include "call/python_loader.hpp"
#include "device/backend.hpp"
#include "device/runtimes.hpp"
#include "python/function/abi_values.hpp"
#include "python/function/communicator.hpp"
#include "python/function/function_call.hpp"
#include "python/protocols/kokkos_import.hpp"
#include "python/recording/recorder.hpp"
#include "python/tools/allocation_event.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/view/view.hpp"
#include "tools/sources/attached.hpp"
#include "tools/sources/own_events.hpp"

namespace viewbridge::python {
namespace {

/// Runs `action` for the library, under the GIL and with the host's state kept. It gives a status,
/// and leaves a Python exception for any but VB_OK.
template <class Action>
std::int32_t for_library(const char* name, const Action& action) {
  return detail::status_from([&] {
    const Gil gil;
    detail::check(action(), name);
  });
}

struct PythonModel : vb_model {
  PythonModel(PyObject* function, const char* title)
      : vb_model{}, callable(Object::borrow(function)), text(title), replayer(function) {
    keeper = {1, [](vb_keeper* self) { delete reinterpret_cast<PythonModel*>(self); }, nullptr};
    name = text.c_str();
    run = [](vb_model* self, const vb_call* call) {
      const Replayer& graphs = static_cast<PythonModel*>(self)->replayer;
      if (graphs && !is_recording() && !tools::is_anyone_listening()) {
        bool has_replayed = false;
        const std::int32_t status =
            call::status_of([&] { has_replayed = graphs.try_replay(*call); });
        if (has_replayed || status != VB_OK) return status;
      }
      return for_library(call->name, [&] {
        return call_for_host(static_cast<PythonModel*>(self)->callable.get(), call);
      });
    };
    needs_host_arrays = python::needs_host_arrays(function) ? 1 : 0;
    records_itself = 1;
  }

  Object callable;
  std::string text;
  Replayer replayer;
};

std::int32_t open_function(const char* module, const char* attribute, vb_model** model) {
  return detail::status_from([&] {
    const std::string name = std::string(module) + "." + attribute;
    const Gil gil;
    detail::check(status_of(&prepare_for_mpi), name.c_str());
    const Object callable = detail::find_callable(
        name, detail::checked(PyImport_ImportModule(module), name.c_str()), attribute);
    *model = make_model(callable.get(), name.c_str());
    detail::end_python_at_exit<true>();  // now that the frameworks have registered their own ends
  });
}

/// Once Python has ended, no thread counts under the GIL any more.
void with_gil(void (*action)(void*), void* context) {
  if (Py_IsInitialized() == 0) return action(context);
  const PyGILState_STATE state = detail::take_gil();
  action(context);
  PyGILState_Release(state);
}

template <class Action>
auto under_gil(const Action& action) {
  using Result = decltype(action());
  if (Py_IsInitialized() == 0) return Result();
  const nb::gil_scoped_acquire gil;
  return action();
}

void wait_without_gil(void (*wait)(const void*), const void* context) {
  if (Py_IsInitialized() == 0 || PyGILState_Check() == 0) return wait(context);
  const nb::gil_scoped_release released;
  wait(context);
}

void wait_as_fence(void (*wait)(const void*), const void* context) {
  const tools::FenceEvent event("viewbridge::wait");
  wait_without_gil(wait, context);
}

void note_runtime(const vb_runtime& runtime) {
  under_gil([&] {
    tools::attach(runtime);
    tools::refresh_attached();
  });
}

std::shared_ptr<void> note_allocation(const vb_array& array, const char* label) {
  // Kokkos reports what it allocates itself.
  const bool is_ours = array.space == VB_HOST_SPACE ||
                       &core::backend_for(core::place_of(array)) != &core::kokkos_backend();
  return is_ours ? std::make_shared<AllocationEvent>(array, label) : nullptr;
}

constexpr core::Bindings services{
    &with_gil,
    [](PyObject* owner) { return under_gil([&] { return label_of_owner(owner); }); },
    [](PyObject* owner) { return under_gil([&] { return keep_for_host(owner); }); },
    &note_runtime,
    &begin_copy_event,
    &tools::end_copy,
    &note_allocation,
    &open_function};

}  // namespace

std::int32_t call_for_host(PyObject* callable, const vb_call* call) {
  return status_of([&] {
    const nb::object result = call_and_record(callable, *call, use_for(*call));
    if (call->result != nullptr) give_result(*call, result);
  });
}

vb_model* make_model(PyObject* callable, const char* name) {
  announce(callable, name);
  return new PythonModel(callable, name);
}

void connect_library() {
  detail::known_library = vb_library_table(VB_ABI_VERSION);
  if (detail::known_library == nullptr) throw nb::import_error(VB_REBUILD_MESSAGE);
  core::blocker = &wait_without_gil;
  core::device_blocker = &wait_as_fence;
  connect_recording(
      [](const vb_model& model) { return static_cast<const PythonModel&>(model).callable.get(); });
  core::bindings = &services;
  for (const vb_runtime* runtime : core::attached_runtimes()) note_runtime(*runtime);
}

}  // namespace viewbridge::python

// The library calls this before Python has imported the bindings, or has even started.
extern "C" [[gnu::visibility("default")]] viewbridge::call::StartPython viewbridge_start_python;

std::int32_t viewbridge_start_python(const char* executable, const char* package_parent) {
  namespace detail = viewbridge::detail;
  detail::known_library = vb_library_table(VB_ABI_VERSION);
  return detail::status_from([&] {
    detail::start_python(executable);
    const viewbridge::Gil gil;
    // An interpreter that was already running may belong to another environment.
    detail::run_with_path("import sys\nif path not in sys.path: sys.path.append(path)\n",
                          package_parent);
    detail::checked(PyImport_ImportModule("viewbridge"), "viewbridge::Model");
  });
}
