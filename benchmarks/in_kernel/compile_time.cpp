// One kernel, with and without a network in it. in_kernel.py times its compilation.
#include <Kokkos_Core.hpp>

#if USE_HEADER
#include "Column.hpp"
#endif

void step(const Kokkos::View<double**>& x, const Kokkos::View<double**>& y) {
#if USE_HEADER
  const Column net;
#endif
  const auto run_row = KOKKOS_LAMBDA(int i) {
    const auto from = Kokkos::subview(x, i, Kokkos::ALL);
    const auto to = Kokkos::subview(y, i, Kokkos::ALL);
#if USE_HEADER
    net(from, to);
#else
    to(0) = from(0);
#endif
  };
  Kokkos::parallel_for(x.extent(0), run_row);
}
