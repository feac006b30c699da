// The ABI's codes for Kokkos's element types, memory spaces and layouts.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <viewbridge/core/elements.hpp>
#include <viewbridge/core/forms.hpp>

namespace Kokkos {
// Declared here so that only its users pay for its header.
template <typename DataType, class... Properties>
class DynRankView;
}  // namespace Kokkos

template <class T, std::size_t Width>
struct viewbridge::PackTraits<Kokkos::Array<T, Width>> : PackTraits<std::array<T, Width>> {};

namespace viewbridge::detail {

template <class T>
inline constexpr bool is_dyn_rank_view = false;
template <class DataType, class... Properties>
inline constexpr bool is_dyn_rank_view<Kokkos::DynRankView<DataType, Properties...>> = true;

template <class DataType, class... Properties>
inline constexpr bool is_view<Kokkos::DynRankView<DataType, Properties...>> = true;
template <class DataType, class... Properties>
inline constexpr bool is_view<Kokkos::View<DataType, Properties...>> = true;

/// Whether `T` is the Kokkos half type `Half`, or the vendor's type inside it.
template <class T, class Half, class = void>
inline constexpr bool is_or_backs = std::is_same_v<T, Half>;
template <class T, class Half>
inline constexpr bool is_or_backs<T, Half, std::void_t<typename Half::impl_type>> =
    is_one_of<T, Half, typename Half::impl_type>;

/// Without a GPU back end, Kokkos's half types are 4-byte floats.
template <class T>
constexpr int kokkos_kind_of() {
  if (is_or_backs<T, Kokkos::Experimental::half_t>) return VB_FLOAT;
#if KOKKOS_VERSION >= 30600
  if (is_or_backs<T, Kokkos::Experimental::bhalf_t>) return sizeof(T) == 2 ? VB_BFLOAT : VB_FLOAT;
#endif
  return is_one_of<T, Kokkos::complex<float>, Kokkos::complex<double>> ? VB_COMPLEX : VB_ANY;
}

template <class T>
inline constexpr int foreign_kind<T, std::enable_if_t<kokkos_kind_of<T>() != VB_ANY>> =
    kokkos_kind_of<T>();

/// The `vb_space` of a memory space, or VB_ANY. Names, unlike types, never changed namespace.
template <class MemorySpace>
constexpr int space_of() {
  constexpr std::string_view name = MemorySpace::name();
  if (name == "Host") return VB_HOST_SPACE;
  if (name == "Cuda") return VB_CUDA_SPACE;
  if (name == "CudaUVM") return VB_CUDA_UVM_SPACE;
  if (name == "CudaHostPinned") return VB_CUDA_HOST_PINNED_SPACE;
  if (name == "HIP") return VB_HIP_SPACE;
  if (name == "HIPManaged") return VB_HIP_MANAGED_SPACE;
  if (name == "HIPHostPinned") return VB_HIP_HOST_PINNED_SPACE;
  if (name == "SYCLDeviceUSM") return VB_SYCL_DEVICE_USM_SPACE;
  if (name == "SYCLSharedUSM") return VB_SYCL_SHARED_USM_SPACE;
  if (name == "SYCLHostUSM") return VB_SYCL_HOST_USM_SPACE;
  return VB_ANY;
}

template <class Layout>
constexpr int layout_of() {
  if (std::is_same_v<Layout, Kokkos::LayoutRight>) return VB_LAYOUT_RIGHT;
  if (std::is_same_v<Layout, Kokkos::LayoutLeft>) return VB_LAYOUT_LEFT;
  return std::is_same_v<Layout, Kokkos::LayoutStride> ? VB_LAYOUT_STRIDE : VB_ANY;
}

/// The codes of one View type.
template <class View>
struct Codes {
  using Element = typename View::non_const_value_type;
  static constexpr int space = space_of<typename View::memory_space>();
  static constexpr int layout = layout_of<typename View::array_layout>();
  static constexpr bool is_const = std::is_const_v<typename View::value_type>;

  static constexpr vb_dtype dtype() { return dtype_of<Element>(); }

  static_assert(space != VB_ANY, "viewbridge: the memory space must be host, CUDA, HIP or SYCL");
  static_assert(layout != VB_ANY,
                "viewbridge: the layout must be LayoutLeft, LayoutRight or LayoutStride");
};

}  // namespace viewbridge::detail
