// The ABI's codes for Kokkos's element types, memory spaces and layouts.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <complex>
#include <string_view>
#include <type_traits>
#include <viewbridge/pack_traits.hpp>

// GCC before 13 defines the first macro on Arm, where its C++ has no such type.
#if defined(__FLT16_MANT_DIG__) && !defined(__NVCC__) && \
    (defined(__clang__) || __GNUC__ >= 13 || defined(__x86_64__))
#define VIEWBRIDGE_HAS_FLOAT16
#endif

namespace Kokkos {
// Declared here so that only its users pay for its header.
template <typename DataType, class... Properties>
class DynRankView;
}  // namespace Kokkos

namespace viewbridge::detail {

template <class T>
inline constexpr bool always_false = false;

template <class T>
inline constexpr bool is_dyn_rank_view = false;
template <class DataType, class... Properties>
inline constexpr bool is_dyn_rank_view<Kokkos::DynRankView<DataType, Properties...>> = true;

template <class T>
inline constexpr bool is_view = is_dyn_rank_view<T>;
template <class DataType, class... Properties>
inline constexpr bool is_view<Kokkos::View<DataType, Properties...>> = true;

template <class T, class... Choices>
inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

template <class T>
inline constexpr bool is_complex = is_one_of<T, Kokkos::complex<float>, Kokkos::complex<double>,
                                             std::complex<float>, std::complex<double>>;

/// Whether `T` is the Kokkos half type `Half`, or the vendor's type inside it.
template <class T, class Half, class = void>
inline constexpr bool is_or_backs = std::is_same_v<T, Half>;
template <class T, class Half>
inline constexpr bool is_or_backs<T, Half, std::void_t<typename Half::impl_type>> =
    is_one_of<T, Half, typename Half::impl_type>;

/// The `vb_kind` of `T`, or VB_ANY. Without a GPU back end, Kokkos's half types are 4-byte floats.
template <class T>
constexpr int kind_of() {
  if (std::is_same_v<T, bool>) return VB_BOOL;
  if (std::is_integral_v<T> && sizeof(T) <= 8) return std::is_signed_v<T> ? VB_INT : VB_UINT;
  if (is_one_of<T, float, double> || is_or_backs<T, Kokkos::Experimental::half_t>) return VB_FLOAT;
#if KOKKOS_VERSION >= 30600
  if (is_or_backs<T, Kokkos::Experimental::bhalf_t>) return sizeof(T) == 2 ? VB_BFLOAT : VB_FLOAT;
#endif
#ifdef VIEWBRIDGE_HAS_FLOAT16
  if (std::is_same_v<T, _Float16>) return VB_FLOAT;
#endif
  return is_complex<T> ? VB_COMPLEX : VB_ANY;
}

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

template <class T, class = void>
inline constexpr bool is_pack = false;
template <class T>
inline constexpr bool is_pack<T, std::void_t<typename PackTraits<T>::scalar_type>> = true;

/// That of the scalars, for a pack.
template <class Element>
constexpr vb_dtype dtype_of() {
  if constexpr (is_pack<Element>) {
    return dtype_of<typename PackTraits<Element>::scalar_type>();
  } else {
    static_assert(kind_of<Element>() != VB_ANY,
                  "viewbridge: elements must be bool, integers, half, bfloat16, float, double or "
                  "complex, or have PackTraits");
    return {static_cast<uint16_t>(kind_of<Element>()), static_cast<uint16_t>(sizeof(Element))};
  }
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
