// The CPU's numbers for the fused kernels: the compiler's vectors, with a matrix in each lane.
//
// The build defines VIEWBRIDGE_REAL, VIEWBRIDGE_VECTOR_BYTES and the namespace, VIEWBRIDGE_BUILD.
// Nothing here may call an inline function from outside that namespace: the linker could hand this
// build's copy of it to a CPU that lacks the instructions.
#pragma once

#include <cstdint>
#include <type_traits>

#ifdef __SSE2__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

using Real = VIEWBRIDGE_REAL;
using Integer = std::conditional_t<sizeof(Real) == 8, std::int64_t, std::int32_t>;
constexpr int lanes = VIEWBRIDGE_VECTOR_BYTES / sizeof(Real);

using Value [[gnu::vector_size(VIEWBRIDGE_VECTOR_BYTES)]] = Real;
using Integers [[gnu::vector_size(lanes * sizeof(int))]] = int;
using Mask = decltype(Value{} < Value{1});
using Bits = Mask;
/// A small integer. As a real number it needs no second kind of comparison.
using Label = Value;

constexpr int fraction_bits = sizeof(Real) == 8 ? 52 : 23;
constexpr Integer exponent_of_one = sizeof(Real) == 8 ? 1023 : 127;
constexpr Integer exponent_mask = ((2 * exponent_of_one) + 1) << fraction_bits;

inline Bits bits_of(Value x) { return reinterpret_cast<Bits>(x); }
inline Value from_bits(Bits x) { return reinterpret_cast<Value>(x); }
inline Bits sign_bit() { return bits_of(-Value{}); }

inline Value select(Mask mask, Value chosen, Value otherwise) {
#if VIEWBRIDGE_VECTOR_BYTES > 16
  return mask ? chosen : otherwise;
#else
#ifdef __x86_64__
  asm("" : "+x"(mask));  // SSE2 has no blend, and GCC 12 crashes in search of one
#endif
  return from_bits((mask & bits_of(chosen)) | (~mask & bits_of(otherwise)));
#endif
}

inline Label label(int x) { return static_cast<Real>(x) - Label{}; }
inline Value value_of(Label x) { return x; }
inline Integers integers_of(Label x) { return __builtin_convertvector(x, Integers); }

inline Value not_a_number() { return static_cast<Real>(__builtin_nan("")) - Value{}; }
inline Mask is_nan(Value x) { return x != x; }  // NOLINT(misc-redundant-expression)
inline Value absolute(Value x) { return from_bits(bits_of(x) & ~sign_bit()); }

inline Value with_sign_of(Value size, Value sign) {
  return from_bits(bits_of(size) | (bits_of(sign) & sign_bit()));
}

/// The power of two at or below the size of `x`, in the range where its inverse is normal too.
inline Value power_below(Value x) {
  const Value least = from_bits(Bits{} + (Integer{1} << fraction_bits));
  const Value power = from_bits(bits_of(x) & exponent_mask);
  const Value raised = power > least ? power : least;
  return raised < Real{1} / least ? raised : Real{1} / least;
}

inline Value inverse_of_power(Value power) {
  return from_bits(((2 * exponent_of_one) << fraction_bits) - bits_of(power));
}

inline Label exponent_in(Value power) {
  return __builtin_convertvector((bits_of(power) >> fraction_bits) - exponent_of_one, Label);
}

#if VIEWBRIDGE_VECTOR_BYTES == 64
// With a mask, since GCC 12 warns of the plain form's undefined operand.
inline __m512d square_root(__m512d x) { return _mm512_maskz_sqrt_pd(0xff, x); }
inline __m512 square_root(__m512 x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
#elif VIEWBRIDGE_VECTOR_BYTES == 32
inline __m256d square_root(__m256d x) { return _mm256_sqrt_pd(x); }
inline __m256 square_root(__m256 x) { return _mm256_sqrt_ps(x); }
#elif defined(__SSE2__)
inline __m128d square_root(__m128d x) { return _mm_sqrt_pd(x); }
inline __m128 square_root(__m128 x) { return _mm_sqrt_ps(x); }
#elif defined(__aarch64__)
inline float64x2_t square_root(float64x2_t x) { return vsqrtq_f64(x); }
inline float32x4_t square_root(float32x4_t x) { return vsqrtq_f32(x); }
#else
inline Value square_root(Value x) {
  for (int lane = 0; lane < lanes; ++lane) x[lane] = static_cast<Real>(__builtin_sqrt(x[lane]));
  return x;
}
#endif

inline Value multiply_add(Value a, Value b, Value c) { return (a * b) + c; }

inline Value inverse_root_of_normal(Value x) { return Real{1} / square_root(x); }

inline Value inverse_of_normal(Value x) { return Real{1} / x; }

/// The compiler may not fuse it with a sum.
inline Value rounded_product(Value a, Value b) {
#ifdef __x86_64__
  Value product = a * b;
  asm("" : "+v"(product));
#elif defined(__aarch64__)
  Value product = a * b;
  asm("" : "+w"(product));
#else
  const volatile Value product = a * b;
#endif
  return product;
}

struct Divisor {
  Value divide(Value x) const { return x / divisor; }

  Value divisor;
};

inline Value logarithm(Value x) {
  for (int lane = 0; lane < lanes; ++lane) x[lane] = static_cast<Real>(__builtin_log(x[lane]));
  return x;
}

inline Value scaled_by_power(Value x, Label exponent) {
  for (int lane = 0; lane < lanes; ++lane)
    x[lane] = static_cast<Real>(__builtin_ldexp(x[lane], static_cast<int>(exponent[lane])));
  return x;
}

/// Over the matrices that step together.
inline bool any(Mask mask) {
  Integer found = 0;
  for (int lane = 0; lane < lanes; ++lane) found |= mask[lane];
  return found != 0;
}

/// The same, of labels that are not negative.
inline int greatest(Label x) {
  const Integers whole = integers_of(x);
  int found = 0;
  for (int lane = 0; lane < lanes; ++lane) found = whole[lane] > found ? whole[lane] : found;
  return found;
}

/// `line[index]`, for an index from `first` to `last`. Any other gives one of those elements.
inline Value pick(const Value* line, Label index, int first, int last) {
  Value found = line[first];
  for (int i = first + 1; i <= last; ++i) found = select(index == label(i), line[i], found);
  return found;
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
