// A Kokkos program that embeds Python by itself. Its arguments are the steps, in order.
#include <Python.h>

#include <Kokkos_Core.hpp>
#include <string>
#include <thread>

#include "workload.hpp"

static void mark_over_a_million_events() {
  const std::string name = "moment";
  for (int event = 0; event < 1'000'100; ++event) Kokkos::Tools::markEvent(name);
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
    if (step == "flood") std::thread(mark_over_a_million_events).join();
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
