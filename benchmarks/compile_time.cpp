// A small file of a simulation. compile_time.py compiles it at each USE_VIEWBRIDGE level:
// 0 includes only Kokkos and Python, 1 also includes our header, and 2 calls a model too.
#include <Python.h>

#include <Kokkos_Core.hpp>

#if USE_VIEWBRIDGE >= 1
#include <viewbridge/viewbridge.hpp>
#endif

void advance(int columns) {
  const Kokkos::View<double**> temperature("temperature", columns, 72);
  const Kokkos::View<double**> tendency("tendency", columns, 72);
#if USE_VIEWBRIDGE >= 2
  const viewbridge::Function model("emulator", "step");
  model(viewbridge::in(temperature), viewbridge::out(tendency), 0.5);
#endif
  Kokkos::parallel_for(
      "advance", columns,
      KOKKOS_LAMBDA(int column) { temperature(column, 0) += tendency(column, 0); });
}
