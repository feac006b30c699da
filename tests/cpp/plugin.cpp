#include <Kokkos_Core.hpp>
#include <viewbridge/viewbridge.hpp>

/// Zero if NumPy, whose extension modules need libpython's symbols, adds up a View correctly.
extern "C" int run_plugin() {
  const Kokkos::ScopeGuard kokkos;
  const viewbridge::Session python;
  const Kokkos::View<double*, Kokkos::HostSpace> view("view", 3);
  view(1) = 5;
  return viewbridge::Function("numpy", "sum").call<double>(view) == 5 ? 0 : 1;
}
