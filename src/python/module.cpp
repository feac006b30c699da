#include <nanobind/nanobind.h>

#include "core/ordering.hpp"
#include "python/c_api.hpp"
#include "python/errors.hpp"
#include "python/numpy_api.hpp"
#include "python/takes.hpp"
#include "python/view_type.hpp"

namespace viewbridge::python {
namespace {

void wait_without_gil(void (*wait)(const void*), const void* context) {
  const nb::gil_scoped_release released;
  wait(context);
}

void add_test_hooks(nb::module_& module) {
  nb::enum_<core::OrderingMode>(module, "OrderingMode")
      .value("events", core::OrderingMode::events)
      .value("fences", core::OrderingMode::fences)
      .value("none", core::OrderingMode::none);
  module.def("set_ordering_mode", &core::set_ordering_mode);
}

}  // namespace

NB_MODULE(_core, module) {
  // What outlives Kokkos or Python is left unfreed on purpose.
  nb::set_leak_warnings(false);
  core::set_blocker(&wait_without_gil);
  module.attr("__version__") = VIEWBRIDGE_VERSION;
  import_numpy();
  add_errors(module);
  add_view(module);
  add_takes(module);
  add_c_api(module);
  add_test_hooks(module);
}

}  // namespace viewbridge::python
