// The memory spaces of this Kokkos, and ways to reach their elements from a test.
#pragma once

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <numeric>
#include <string>
#include <vector>

using DefaultSpace = Kokkos::DefaultExecutionSpace::memory_space;

#ifdef KOKKOS_ENABLE_CUDA
using Spaces = testing::Types<Kokkos::HostSpace, Kokkos::CudaSpace, Kokkos::CudaUVMSpace,
                              Kokkos::CudaHostPinnedSpace>;
#elif defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
using Spaces = testing::Types<Kokkos::HostSpace, DefaultSpace, Kokkos::SharedSpace,
                              Kokkos::SharedHostPinnedSpace>;
#else
using Spaces = testing::Types<Kokkos::HostSpace>;
#endif

template <class Space>
constexpr bool on_gpu =
    !std::is_same_v<typename Space::execution_space, Kokkos::DefaultHostExecutionSpace>;

#ifdef KOKKOS_ENABLE_SYCL
/// For what only PyTorch or JAX can do. Neither has a build for SYCL on a CPU.
using TorchSpace = Kokkos::HostSpace;
inline bool is_sycl_cpu() { return Kokkos::SYCL().sycl_queue().get_device().is_cpu(); }
#else
using TorchSpace = DefaultSpace;
inline bool is_sycl_cpu() { return false; }
#endif

template <class Space = DefaultSpace>
bool has_torch() {
  return !on_gpu<Space> || !is_sycl_cpu();
}

/// "torch", or the framework that takes its turn where it cannot read the space.
template <class Space = DefaultSpace>
std::string torch_for() {
  return has_torch<Space>() ? "torch" : "dpnp";
}

template <class DataType, class Layout = Kokkos::LayoutRight>
using HostView = Kokkos::View<DataType, Layout, Kokkos::HostSpace>;

/// Every element that a View spans, gaps included.
template <class View>
auto memory_of(const View& view) {
  return Kokkos::View<typename View::value_type*, typename View::memory_space>(view.data(),
                                                                               view.span());
}

template <class View>
std::vector<double> read_memory(const View& view) {
  std::vector<double> values(view.span());
  Kokkos::deep_copy(HostView<double*>(values.data(), values.size()), memory_of(view));
  return values;
}

/// Sets each element to its offset in memory.
template <class View>
View numbered(const View& view) {
  std::vector<double> values(view.span());
  std::iota(values.begin(), values.end(), 0);
  Kokkos::deep_copy(memory_of(view), HostView<double*>(values.data(), values.size()));
  return view;
}
