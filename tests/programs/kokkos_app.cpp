// A Kokkos program that has never heard of Python. Its first argument names what it does.
#include <sys/resource.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "workload.hpp"

namespace {

void run_ten_kernels_and_a_fence() {
  run_kernels("step", 10);
#if KOKKOS_VERSION >= 30500
  Kokkos::DefaultExecutionSpace().fence("explicit");
#else
  std::uint64_t id = 0;  // a Serial fence is no event yet
  Kokkos::Tools::beginFence("explicit", 0, &id);
  Kokkos::Tools::endFence(id);
#endif
}

/// Prints the peak memory in kB. Every label is new, and every region stays open.
void run_long(int steps) {
  for (int step = 0; step < steps; ++step) {
    const std::string label = "step " + std::to_string(step);
    run_kernels(label, 1);
    Kokkos::kokkos_free<Kokkos::HostSpace>(Kokkos::kokkos_malloc<Kokkos::HostSpace>(label, 8));
    Kokkos::Tools::pushRegion(label);
    if (step % 2 == 0) Kokkos::Tools::popRegion();
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("%ld\n", usage.ru_maxrss);
}

void run_by_rank() {
  const char* rank = std::getenv("PMI_RANK");
  if (rank == nullptr) rank = std::getenv("OMPI_COMM_WORLD_RANK");
  const bool is_second = rank != nullptr && std::string(rank) == "1";
  run_kernels("step", is_second ? 6 : 2);
  if (is_second) Kokkos::Tools::pushRegion("left open");
}

/// Ends in a region, with memory in use, and with no chance for a tool to finish.
void run_and_die(const std::string& how) {
  run_workload();
  Kokkos::kokkos_malloc<Kokkos::HostSpace>("in use", 4096);
  Kokkos::Tools::pushRegion("left open");
  run_kernels("last", 3);
  if (how == "exit") std::exit(0);  // for comparison
  if (how == "abort") Kokkos::abort("the solver diverged");
  if (how == "_exit") _exit(9);
  if (how == "own handler") std::signal(SIGTERM, [](int) { _exit(42); });
  kill(getpid(), how == "SIGKILL" ? SIGKILL : SIGTERM);
  for (;;) pause();
}

}  // namespace

int main(int argc, char** argv) {
  Kokkos::initialize(argc, argv);
  const std::string mode = argc > 1 ? argv[1] : "workload";
  const std::string value = argc > 2 ? argv[2] : "0";
  if (mode == "traps") feenableexcept(FE_DIVBYZERO | FE_INVALID);
  if (mode == "workload" || mode == "traps") run_workload();
  if (mode == "fence") run_ten_kernels_and_a_fence();
  if (mode == "label") run_kernels(value, 1);
  if (mode == "long") run_long(std::stoi(value));
  if (mode == "die") run_and_die(value);
  if (mode == "by_rank") run_by_rank();
  if (mode == "leak") Kokkos::kokkos_malloc<Kokkos::HostSpace>("lost", 4096);
  if (mode == "signal") std::raise(std::stoi(value));
  if (mode == "exit_in_region") {
    Kokkos::Tools::pushRegion("left open");
    std::exit(0);
  }
  Kokkos::finalize();
  return mode == "status" ? std::stoi(value) : 0;
}
