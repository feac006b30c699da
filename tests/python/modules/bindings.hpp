// The functions of a user's extension module, which pybind11 and nanobind both bind.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <viewbridge/viewbridge.hpp>

namespace vb = viewbridge;

template <class Space>
using Matrix = Kokkos::View<double**, Kokkos::LayoutRight, Space>;
using HostMatrix = Matrix<Kokkos::HostSpace>;

/// Each element is its own position in memory.
template <class Space>
Matrix<Space> generate(int rows, int columns) {
  const Matrix<Space> view("field", rows, columns);
  double* data = view.data();
  Kokkos::parallel_for(
      Kokkos::RangePolicy<typename Space::execution_space>(0, view.size()),
      KOKKOS_LAMBDA(int index) { data[index] = index; });
  return view;
}

/// The elementwise product, and with that its own adjoint.
template <class Space>
Matrix<Space> multiply(const Matrix<Space>& a, const Matrix<Space>& b) {
  const Matrix<Space> product("product", a.extent(0), a.extent(1));
  Kokkos::parallel_for(
      Kokkos::RangePolicy<typename Space::execution_space>(0, a.size()),
      KOKKOS_LAMBDA(int index) { product.data()[index] = a.data()[index] * b.data()[index]; });
  return product;
}

/// A View that C++ goes on holding, with ways to look at it from that side.
template <class Space, class Callable, class Module>
void bind_space(Module& scope) {
  using View = Matrix<Space>;
  static View held;
  Kokkos::push_finalize_hook([] { held = View(); });
  auto space = scope.def_submodule(Space::name());
  space.def("generate", &generate<Space>);
  space.def("multiply", &multiply<Space>);
  space.def("hold", [](const View& view) { held = view; });
  space.def("held", [] { return held; });
  space.def("held_readonly", [] { return vb::in(held); });
  space.def("use_count", [] { return held.use_count(); });
  space.def("read", [](int row, int column) {
    double value = 0;
    Kokkos::deep_copy(value, Kokkos::subview(held, row, column));
    return value;
  });
  space.def("call_bare", [](const Callable& function) { return function(held); });
  space.def("call_function", [](const vb::Object& function) {
    return vb::Function(function.get()).call<vb::Object>(held);
  });
}

template <class Callable, class Module>
void bind_all(Module& scope) {
  vb::attach();
  scope.def("finalize", [] {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
  if (!Kokkos::is_initialized()) Kokkos::initialize();

  bind_space<Kokkos::HostSpace, Callable>(scope);
#ifdef KOKKOS_ENABLE_CUDA
  bind_space<Kokkos::CudaSpace, Callable>(scope);
  bind_space<Kokkos::CudaUVMSpace, Callable>(scope);
  bind_space<Kokkos::CudaHostPinnedSpace, Callable>(scope);
#endif

  scope.def("call_with_each_kind", [](const Callable& module_object, const HostMatrix& view) {
    return module_object.attr("f")(view, vb::in(view), vb::to_python(view), vb::unpadded(view, 1),
                                   vb::in(vb::AnyView(view)));
  });
  using Unmanaged =
      Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  scope.def("double_in_place", [](const Unmanaged& view) {
    for (std::size_t index = 0; index < view.size(); ++index) view(index) *= 2;
  });
  scope.def("overloaded", [](const Kokkos::View<double*, Kokkos::HostSpace>&) { return 64; });
  scope.def("overloaded", [](const Kokkos::View<float*, Kokkos::HostSpace>&) { return 32; });
  scope.def("overloaded", [](double) { return 0; });
}
