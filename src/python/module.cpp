#include <nanobind/nanobind.h>

#include <optional>
#include <string>
#include <viewbridge/process/switch.hpp>

#include "call/checks/history.hpp"
#include "device/backend.hpp"
#include "device/cuda/nvrtc.hpp"
#include "python/errors.hpp"
#include "python/function/takes.hpp"
#include "python/host/python_model.hpp"
#include "python/numpy_api.hpp"
#include "python/parts.hpp"
#include "python/recording/recorder.hpp"
#include "python/sycl/dpctl_driver.hpp"
#include "python/sycl/sycl_backend.hpp"
#include "python/view/memory_pointer.hpp"
#include "python/view/values.hpp"

namespace viewbridge::python {
namespace {

std::string find_nvidia_library(const char* name) {
  if (Py_IsInitialized() == 0) return {};
  const nb::gil_scoped_acquire gil;
  try {
    const nb::module_ finder = nb::module_::import_("cuda.pathfinder");
    return text_of(finder.attr("load_nvidia_dynamic_lib")(name).attr("abs_path"));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return {};
  }
}

/// The GIL guards every cache and table here. A free-threaded Python turns it on to import this
/// module, unless it was told not to.
void require_gil() {
#ifdef Py_GIL_DISABLED
  if (nb::module_::import_("sys").attr("_is_gil_enabled")().is(Py_True)) return;
  throw nb::import_error(
      "import viewbridge: expected the GIL, which guards its state, got PYTHON_GIL=0 or -X gil=0. "
      "Leave that out, or set it to 1.");
#endif
}

/// Before anything is registered, so that a second attempt at the import gives the same error.
void read_variables() {
  call::checks_every_call = detail::read_switch("VIEWBRIDGE_CHECK");
  detail::read_path_or_off("VIEWBRIDGE_RECORD", "file");
  detail::read_path_or_off("VIEWBRIDGE_CACHE_DIR", "folder");
}

void connect_core() {
  connect_library();
  core::native_backend(core::Vendor::sycl) = &sycl::backend();
  core::dpctl_driver = &sycl::driver();
  cuda::find_library = &find_nvidia_library;
}

nb::dict describe_build() {
  nb::dict description;
  description["build_type"] = VIEWBRIDGE_BUILD_TYPE;
  description["compiler"] = VIEWBRIDGE_COMPILER;
  description["compiler_id"] = VIEWBRIDGE_COMPILER_ID;
  description["compiler_version"] = VIEWBRIDGE_COMPILER_VERSION;
  return description;
}

nb::object parse_switch(nb::handle text) {
  const std::optional<bool> is_on = detail::parse_switch(text_of(text));
  return is_on ? nb::object(nb::bool_(*is_on)) : nb::none();
}

}  // namespace

NB_MODULE(_core, module) {
  require_gil();
  read_variables();
  // What outlives Kokkos or Python is left unfreed on purpose.
  nb::set_leak_warnings(false);
  connect_core();
  module.attr("__version__") = VIEWBRIDGE_VERSION;
  module.attr("build_info") = describe_build();
  import_numpy();
  add_errors(module);
  add_view(module);
  add_memory_pointer(module);
  add_conversions(module);
  add_allocators(module);
  add_deep_copy(module);
  add_pickling(module);
  add_lifecycle(module);
  add_takes(module);
  module.def("parse_switch", &parse_switch);
  add_recorder(module);
  add_gather(module);
  add_replay(module);
  add_figures(module);
  add_tools(module);
  add_linalg(module);
  add_network(module);
  add_c_api(module);
}

}  // namespace viewbridge::python
