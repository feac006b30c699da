// An extension as a user of pykokkos-base has it, plus our header: it neither attaches nor
// initializes Kokkos.
#include <pybind11/pybind11.h>

#include <Kokkos_Core.hpp>
#include <viewbridge/pybind11.hpp>

template <class Space>
Kokkos::View<double**, Space> generate_view(int rows) {
  const Kokkos::View<double**, Space> view("generated", rows, 2);
  Kokkos::parallel_for(
      "generate_view", Kokkos::RangePolicy<typename Space::execution_space>(0, rows),
      KOKKOS_LAMBDA(int row) {
        view(row, 0) = -row;
        view(row, 1) = row;
      });
  return view;
}

PYBIND11_MODULE(ported, scope) {
  scope.def("is_initialized", [] { return Kokkos::is_initialized(); });
  scope.def("shows_warnings", [] { return Kokkos::show_warnings(); });
  scope.def("print_at_finalize",
            [] { Kokkos::push_finalize_hook([] { pybind11::print("end"); }); });
  scope.def("in_HostSpace", &generate_view<Kokkos::HostSpace>);
#ifdef KOKKOS_ENABLE_CUDA
  scope.def("in_CudaSpace", &generate_view<Kokkos::CudaSpace>);
  scope.def("in_CudaUVMSpace", &generate_view<Kokkos::CudaUVMSpace>);
#endif
}
