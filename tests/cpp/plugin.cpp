#include <Kokkos_Core.hpp>
#include <viewbridge/viewbridge.hpp>

/// Zero if NumPy, whose extension modules need libpython's symbols, adds up a View correctly, both
/// before and after `inside`, which may be null, has run a Session of its own.
extern "C" int run_plugin(int (*inside)(void*)) {
  const bool owns_kokkos = !Kokkos::is_initialized();
  if (owns_kokkos) Kokkos::initialize();
  int failures = 0;
  {
    const viewbridge::Session python;
    const viewbridge::Function sum("numpy", "sum");
    const Kokkos::View<double*, Kokkos::HostSpace> view("view", 3);
    view(1) = 5;
    failures += sum.call<double>(view) == 5 ? 0 : 1;
    if (inside != nullptr) failures += inside(nullptr);
    failures += sum.call<double>(view) == 5 ? 0 : 1;
  }
  if (owns_kokkos) Kokkos::finalize();
  return failures;
}
