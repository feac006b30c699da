#include <nanobind/stl/vector.h>

#include <string>
#include <vector>
#include <viewbridge/python/python_end.hpp>

#include "array/space.hpp"
#include "device/memory/fault_flags.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"
#include "python/parts.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/view/departure.hpp"
#include "tools/sources/attached.hpp"
#include "tools/sources/standalone.hpp"

namespace viewbridge::python {
namespace {

bool initialize(const std::vector<nb::bytes>& arguments, std::int32_t device) {
  std::vector<std::string> texts;
  texts.reserve(arguments.size());
  for (const nb::bytes& argument : arguments) texts.emplace_back(argument.c_str());
  const bool changed = core::initialize(texts, device);
  tools::refresh_attached();
  if (changed) tools::standalone::initialize(texts);
  return changed;
}

bool finalize(bool owns_every_runtime) {
  tools::refresh_attached();
  const bool changed = core::finalize(owns_every_runtime);
  if (changed) tools::standalone::finalize();
  return changed;
}

/// For each Kokkos: its back ends, its default memory space and its OpenMP version.
nb::list describe_runtimes() {
  nb::list descriptions;
  for (const vb_runtime* runtime : core::attached_runtimes()) {
    nb::list back_ends;
    for (const char* const* name = runtime->back_ends; *name != nullptr; ++name) {
      back_ends.append(*name);
    }
    const char* space =
        runtime->default_space != VB_ANY ? core::space_info(runtime->default_space).name : "";
    descriptions.append(nb::make_tuple(back_ends, space, runtime->openmp_version));
  }
  return descriptions;
}

}  // namespace

void add_lifecycle(nb::module_& module) {
  if (!detail::PythonEnd::watch(nullptr)) throw nb::python_error();
  module.def("initialize", &initialize);
  module.def("finalize", &finalize);
  module.def("is_initialized", &core::is_initialized,
             "Whether `initialize` is in force, or any attached Kokkos is running.");
  module.def("is_finalized", &core::is_finalized, "Whether Kokkos has run, and has been stopped.");
  module.def(
      "fence",
      [] {
        fence_with_event();
        const core::StreamScope whole_device;
        release_departed();
        core::report_faults();
      },
      "Wait for every attached Kokkos, and for all work on the GPUs in use.");
  module.def("describe_runtimes", &describe_runtimes);
}

}  // namespace viewbridge::python
