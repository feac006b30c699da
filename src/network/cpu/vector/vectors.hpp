// The vectors of one build.
//
// Everything in this folder is in an unnamed namespace or always inlined, and uses nothing of the
// standard library that is a function. Otherwise the linker could give one build another's code.
#pragma once

#include <type_traits>

#include "network/cpu/steps.hpp"

#if defined(__FMA__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define VIEWBRIDGE_UNROLL _Pragma("GCC unroll 16")

namespace viewbridge::network::cpu {
namespace {

template <class Number, int bytes>
struct VectorType {
  using Is __attribute__((vector_size(bytes))) = Number;
};

template <class Number, int bytes = VIEWBRIDGE_VECTOR_BYTES>
using Vector = typename VectorType<Number, bytes>::Is;

template <class Number>
constexpr Index vector_lanes = VIEWBRIDGE_VECTOR_BYTES / sizeof(Number);

template <class V>
VIEWBRIDGE_MATH V load(const void* from) {
  V value;
  __builtin_memcpy(&value, from, sizeof(V));
  return value;
}

template <class V>
VIEWBRIDGE_MATH void store(void* to, V value) {
  __builtin_memcpy(to, &value, sizeof(V));
}

VIEWBRIDGE_MATH Index least(Index a, Index b) { return a < b ? a : b; }

/// The lanes of the element with that number.
template <class Number>
VIEWBRIDGE_MATH Number* element(Tile tile, Index number) {
  return reinterpret_cast<Number*>(tile.memory) + number * tile.lanes;
}

}  // namespace

template <class V, class Number, class Unsigned>
struct VectorLanes {
  using Real = Number;
  using Bits = Vector<Unsigned>;

  static VIEWBRIDGE_MATH V fma(V a, V b, V c) {
    constexpr bool is_single = sizeof(Real) == 4;
#if defined(__AVX512F__) && VIEWBRIDGE_VECTOR_BYTES == 64
    if constexpr (is_single) return _mm512_fmadd_ps(a, b, c);
    if constexpr (!is_single) return _mm512_fmadd_pd(a, b, c);
#elif defined(__FMA__) && VIEWBRIDGE_VECTOR_BYTES == 32
    if constexpr (is_single) return _mm256_fmadd_ps(a, b, c);
    if constexpr (!is_single) return _mm256_fmadd_pd(a, b, c);
#elif defined(__aarch64__)
    if constexpr (is_single) return vfmaq_f32(c, a, b);
    if constexpr (!is_single) return vfmaq_f64(c, a, b);
#else
    for (int lane = 0; lane < VIEWBRIDGE_VECTOR_BYTES / (is_single ? 4 : 8); ++lane) {
      c[lane] = math::fma<Real>(a[lane], b[lane], c[lane]);
    }
    return c;
#endif
  }

  static VIEWBRIDGE_MATH V sqrt(V x) {
    Real lanes[vector_lanes<Real>];
    store(lanes, x);
    for (Real& lane : lanes) lane = math::Lanes<Real>::sqrt(lane);
    return load<V>(lanes);
  }

  template <class Scalar>
  static VIEWBRIDGE_MATH V each(Scalar function, V a, V b) {
    for (int lane = 0; lane < vector_lanes<Real>; ++lane) {
      a[lane] = static_cast<Real>(function(a[lane], b[lane]));
    }
    return a;
  }
};

}  // namespace viewbridge::network::cpu

namespace viewbridge::network::math {

template <>
struct Lanes<cpu::Vector<float>> : cpu::VectorLanes<cpu::Vector<float>, float, std::uint32_t> {};
template <>
struct Lanes<cpu::Vector<double>> : cpu::VectorLanes<cpu::Vector<double>, double, std::uint64_t> {};

}  // namespace viewbridge::network::math
