// A Kokkos program that embeds Python by itself. Its arguments are the steps, in order.
#include <Python.h>

#include <Kokkos_Core.hpp>
#include <string>
#include <thread>

#include "workload.hpp"

/// More than wait for a tool in memory.
static void flood() {
  for (int number = 0; number < 60'000; ++number) {
    std::uint64_t index = 0;
    Kokkos::Tools::beginParallelFor(std::to_string(number), 0, &index);
    Kokkos::Tools::endParallelFor(index);
  }
}

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    const std::string step = argv[index];
    if (step == "kokkos") Kokkos::initialize();
    if (step == "end_kokkos") Kokkos::finalize();
    if (step == "kernel") run_kernels("step", 1);
    // This thread keeps the GIL once it has started Python.
    if (step == "joined_kokkos") std::thread([] { Kokkos::initialize(); }).join();
    if (step == "joined_kernel") std::thread(run_kernels, "step", 1).join();
    if (step == "joined_flood") std::thread(flood).join();
    if (step == "flood") flood();
    if (step == "_exit") _exit(0);
    if (step == "end_python" && Py_FinalizeEx() != 0) return 1;
    if (step == "python") {
      if (Py_IsInitialized() != 0) return 2;  // as pybind11 would refuse
      PyConfig config;
      PyConfig_InitPythonConfig(&config);
      PyConfig_SetBytesString(&config, &config.program_name, VIEWBRIDGE_PYTHON_EXECUTABLE);
      Py_InitializeFromConfig(&config);
      PyConfig_Clear(&config);
      if (PyRun_SimpleString("import numpy") != 0) return 3;
    }
  }
}
