// A Lennard-Jones liquid whose forces come from PyTorch. docs/molecular-dynamics.md is its guide.
#include <cstdio>
#include <exception>

#include "melt.hpp"
#include "pair_style.hpp"

namespace {

double idle_seconds(const Atoms& atoms) {
  constexpr int calls = 100;
  const PairStyle idle("Idle", atoms);
  // Call 128 is the last audit before 256, so the timed calls are the steady state.
  for (int call = 0; call < 128; ++call) idle.run(atoms);
  Kokkos::fence();
  const Kokkos::Timer timer;
  for (int call = 0; call < calls; ++call) idle.run(atoms);
  Kokkos::fence();
  return timer.seconds() / calls;
}

}  // namespace

extern "C" int simulate(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Settings settings = read_settings(argc - 1, argv + 1, "molecular_dynamics");
  const PairStyle pair_style("LennardJones", settings.atoms);
  const double step_seconds = melt(settings.atoms, pair_style, settings.steps);
  const double bridge_seconds = idle_seconds(settings.atoms);
  std::printf("bridge, us: %.1f\n", bridge_seconds * 1e6);
  std::printf("bridge, %% of a step: %.2f\n", 100 * bridge_seconds / step_seconds);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
