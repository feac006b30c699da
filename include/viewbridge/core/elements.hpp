// The ABI's codes for element types.
#pragma once

#include <viewbridge/abi.h>

#include <complex>
#include <type_traits>
#include <viewbridge/core/pack_traits.hpp>

// GCC before 13 defines the first macro on Arm, where its C++ has no such type.
#if defined(__FLT16_MANT_DIG__) && !defined(__NVCC__) && \
    (defined(__clang__) || __GNUC__ >= 13 || defined(__x86_64__))
#define VIEWBRIDGE_HAS_FLOAT16
#endif

namespace viewbridge::detail {

template <class T>
inline constexpr bool always_false = false;

template <class T, class... Choices>
inline constexpr bool is_one_of = (std::is_same_v<T, Choices> || ...);

/// The `vb_kind` of a library's own number type.
template <class T, class = void>
inline constexpr int foreign_kind = VB_ANY;

/// The `vb_kind` of `T`, or VB_ANY.
template <class T>
constexpr int kind_of() {
  if (std::is_same_v<T, bool>) return VB_BOOL;
  if constexpr (std::is_integral_v<T>) {  // other types may have no size
    if (sizeof(T) <= 8) return std::is_signed_v<T> ? VB_INT : VB_UINT;
  }
  if (is_one_of<T, float, double>) return VB_FLOAT;
#ifdef VIEWBRIDGE_HAS_FLOAT16
  if (std::is_same_v<T, _Float16>) return VB_FLOAT;
#endif
  return is_one_of<T, std::complex<float>, std::complex<double>> ? VB_COMPLEX : foreign_kind<T>;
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

}  // namespace viewbridge::detail
