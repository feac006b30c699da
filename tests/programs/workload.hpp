// Kokkos work that fires each kind of event a known number of times.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <string>

inline void run_kernels(const std::string& name, int count) {
  for (int launch = 0; launch < count; ++launch) {
    Kokkos::parallel_for(name, 1, KOKKOS_LAMBDA(int){});
  }
}

inline void run_workload() {
  namespace tools = Kokkos::Tools;
  using Vector = Kokkos::View<std::int64_t*, Kokkos::HostSpace>;
  const Vector source(Kokkos::ViewAllocateWithoutInitializing("source"), 10);
  const Vector target(Kokkos::ViewAllocateWithoutInitializing("target"), 10);
  Kokkos::deep_copy(target, source);

  tools::pushRegion("outer");
  tools::pushRegion("inner");
  run_kernels("step", 10);
  tools::popRegion();
  int sum = 0;
  Kokkos::parallel_reduce("sum", 4, KOKKOS_LAMBDA(int index, int& total) { total += index; }, sum);
  Kokkos::parallel_scan(
      "prefix", 4, KOKKOS_LAMBDA(int index, int& total, bool) { total += index; });
  tools::popRegion();

  std::uint32_t section = 0;
  tools::createProfileSection("section", &section);
  tools::startSection(section);
  tools::stopSection(section);
  tools::destroyProfileSection(section);
  tools::markEvent("moment");
  tools::declareMetadata("key", "value");
  // What a DualView calls, which it does not where both its sides are the same memory.
  tools::modifyDualView("dual", source.data(), false);
  tools::syncDualView("dual", source.data(), true);
}
