// The same liquid with no Python. Its forces come from the adjoint of an exported energy.
#include <cstdio>
#include <exception>

#include "exported_pair_style.hpp"
#include "melt.hpp"

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  Settings settings =
      read_settings(argc - 2, argv + std::min(argc, 2), "exported_dynamics FILE.onnx");
  ExportedPairStyle pair_style(argv[1]);
  melt(settings.atoms, pair_style, settings.steps);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
