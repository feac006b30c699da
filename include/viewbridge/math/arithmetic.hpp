// Operations that round once, whatever the compiler. By default most compilers fuse a * b + c where
// they see fit, so the math writes no bare product whose result could be rounded.
//
// This folder is the one definition of what a network computes. The library compiles it for the
// CPU, the GPU's compiler for the library's kernels, and a host for its own. So it includes nothing
// from elsewhere.
#pragma once

// Always inlined, so that the linker never takes one instruction set's copy for another's.
#if defined(__CUDACC_RTC__)
#define VIEWBRIDGE_MATH __device__ __forceinline__
#elif defined(__CUDACC__) || defined(__HIP__)
#define VIEWBRIDGE_MATH inline __attribute__((host, device, always_inline))
#else
#define VIEWBRIDGE_MATH inline __attribute__((always_inline))
#endif

namespace viewbridge::network::math {

using Integer = long long;
using Unsigned32 = unsigned int;
using Unsigned64 = unsigned long long;

template <class To, class From>
VIEWBRIDGE_MATH To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
#ifdef __CUDACC_RTC__
  memcpy(&to, &from, sizeof(To));
#else
  __builtin_memcpy(&to, &from, sizeof(To));
#endif
  return to;
}

/// The same value, which the compiler cannot fuse with what made it.
template <class V>
VIEWBRIDGE_MATH V settled(V x) {
#if defined(__CUDA_ARCH__) || defined(__SYCL_DEVICE_ONLY__)
  // Each operation below protects itself there.
#elif defined(__x86_64__) || defined(__AMDGCN__)
  __asm__("" : "+v"(x));
#elif defined(__aarch64__)
  __asm__("" : "+w"(x));
#else
  __asm__("" : "+m"(x));
#endif
  return x;
}

#ifdef __CUDA_ARCH__

VIEWBRIDGE_MATH float plus(float a, float b) { return __fadd_rn(a, b); }
VIEWBRIDGE_MATH double plus(double a, double b) { return __dadd_rn(a, b); }
VIEWBRIDGE_MATH float minus(float a, float b) { return __fsub_rn(a, b); }
VIEWBRIDGE_MATH double minus(double a, double b) { return __dsub_rn(a, b); }
VIEWBRIDGE_MATH float times(float a, float b) { return __fmul_rn(a, b); }
VIEWBRIDGE_MATH double times(double a, double b) { return __dmul_rn(a, b); }
VIEWBRIDGE_MATH float over(float a, float b) { return __fdiv_rn(a, b); }
VIEWBRIDGE_MATH double over(double a, double b) { return __ddiv_rn(a, b); }
VIEWBRIDGE_MATH float fused(float a, float b, float c) { return __fmaf_rn(a, b, c); }
VIEWBRIDGE_MATH double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
VIEWBRIDGE_MATH float square_root(float x) { return __fsqrt_rn(x); }
VIEWBRIDGE_MATH double square_root(double x) { return __dsqrt_rn(x); }

#else

#ifdef __clang__
#define VIEWBRIDGE_UNFUSED _Pragma("clang fp contract(off)")
#else
#define VIEWBRIDGE_UNFUSED
#endif

// Sums and quotients are settled too, since a compiler makes products of x + x and x / 2.
template <class V>
VIEWBRIDGE_MATH V plus(V a, V b) {
  VIEWBRIDGE_UNFUSED
  return settled(a + b);
}

template <class V>
VIEWBRIDGE_MATH V minus(V a, V b) {
  VIEWBRIDGE_UNFUSED
  return settled(a - b);
}

template <class V>
VIEWBRIDGE_MATH V times(V a, V b) {
  VIEWBRIDGE_UNFUSED
  return settled(a * b);
}

template <class V>
VIEWBRIDGE_MATH V over(V a, V b) {
  VIEWBRIDGE_UNFUSED
  return settled(a / b);
}

#undef VIEWBRIDGE_UNFUSED

VIEWBRIDGE_MATH float fused(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
VIEWBRIDGE_MATH double fused(double a, double b, double c) { return __builtin_fma(a, b, c); }
VIEWBRIDGE_MATH double square_root(double x) { return __builtin_sqrt(x); }

#ifdef __SYCL_DEVICE_ONLY__
// Intel's driver for CPUs may rearrange the sums and products that it vectorizes, but not these.
VIEWBRIDGE_MATH float plus(float a, float b) { return fused(a, 1.0F, b); }
VIEWBRIDGE_MATH double plus(double a, double b) { return fused(a, 1.0, b); }
VIEWBRIDGE_MATH float minus(float a, float b) { return fused(b, -1.0F, a); }
VIEWBRIDGE_MATH double minus(double a, double b) { return fused(b, -1.0, a); }
VIEWBRIDGE_MATH float times(float a, float b) { return fused(a, b, -0.0F); }
VIEWBRIDGE_MATH double times(double a, double b) { return fused(a, b, -0.0); }

// SYCL rounds these two correctly only in double, whose result then rounds to the correct float.
// The exact factors keep the compiler from going back to float.
VIEWBRIDGE_MATH float over(float a, float b) {
  return static_cast<float>(over(double{a} * 2, double{b} * 4) * 2);
}
VIEWBRIDGE_MATH float square_root(float x) {
  return static_cast<float>(square_root(double{x} * 4) / 2);
}
#else
VIEWBRIDGE_MATH float square_root(float x) { return __builtin_sqrtf(x); }
#endif

#endif

/// The same as `over`, where `b` is between 1 and 2^120, and `a` is at most `b` in size. An `a`
/// below 2^-60 is not -0, and has a power of two as its `b`.
template <class V>
VIEWBRIDGE_MATH V tame_over(V a, V b) {
  return over(a, b);
}

#ifdef __CUDA_ARCH__
/// The GPU's own steps, without its branch for other operands, which keeps quotients from
/// overlapping.
VIEWBRIDGE_MATH float tame_over(float a, float b) {
  float rough;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(b));
  const float inverse = fused(rough, fused(-b, rough, 1.0F), rough);
  const float quotient = times(a, inverse);
  return fused(fused(-b, quotient, a), inverse, quotient);
}
#endif

}  // namespace viewbridge::network::math
