// Kernels for tools to hear. It leaves initializing Kokkos to Python, unless asked.
#include <pybind11/pybind11.h>

#include <Kokkos_Core.hpp>
#include <thread>
#include <viewbridge/pybind11.hpp>

#include "../../programs/workload.hpp"

namespace py = pybind11;

PYBIND11_MODULE(profiled, scope) {
  viewbridge::attach();
  scope.def("initialize", [] { Kokkos::initialize(); });
  scope.def("finalize", [] { Kokkos::finalize(); });
  scope.def("has_tool", [] { return Kokkos::Tools::profileLibraryLoaded(); });
  scope.def("run_workload", &run_workload);
  scope.def("run_kernels", &run_kernels);
  scope.def("run_kernels_on_a_thread", [](const std::string& name, int count) {
    const py::gil_scoped_release released;
    std::thread(run_kernels, name, count).join();
  });
  scope.def("run_workload_on_a_thread_with_the_gil_held", [] { std::thread(run_workload).join(); });
  scope.def("allocate", [](const std::string& label) { return Kokkos::View<char*>(label, 1000); });
  scope.def("call", [](const py::object& function) { viewbridge::Function(function.ptr())(); });
  scope.def("fire_during_exit", [] {
    std::atexit([] {
      Kokkos::Tools::markEvent("late");
      Kokkos::finalize();
    });
  });
}
