// The GPU's numbers for the fused kernels. Only NVRTC compiles the warp_ files, with the
// definitions that fused.cpp gives it. linalg/cpu/vector_values.hpp says what the functions do.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

using Real = VIEWBRIDGE_REAL;
using Value = Real;
using Mask = bool;
using Label = int;

constexpr unsigned whole_warp = 0xffffffff;

template <class T>
T select(Mask mask, T chosen, T otherwise) {
  return mask ? chosen : otherwise;
}

inline Label label(int x) { return x; }
inline Value value_of(Label x) { return static_cast<Value>(x); }

inline Value not_a_number() { return __int_as_float(0x7fc00000); }
inline Mask is_nan(Value x) { return isnan(x); }
inline Value absolute(Value x) { return fabs(x); }
inline Value with_sign_of(Value size, Value sign) { return copysign(size, sign); }
inline Value multiply_add(Value a, Value b, Value c) { return fma(a, b, c); }
inline Value square_root(Value x) { return sqrt(x); }
inline Value logarithm(Value x) { return log(x); }
inline Value scaled_by_power(Value x, Label exponent) { return ldexp(x, exponent); }

// clang-format off
inline double power_below(double x) { return __hiloint2double(min(max(__double2hiint(x) & 0x7ff00000, 0x00100000), 0x7fd00000), 0); }
inline double inverse_of_power(double x) { return __hiloint2double(0x7fe00000 - __double2hiint(x), 0); }
inline Label exponent_in(double power) { return (__double2hiint(power) >> 20) - 1023; }
inline float power_below(float x) { return __int_as_float(min(max(__float_as_int(x) & 0x7f800000, 0x00800000), 0x7e800000)); }
inline float inverse_of_power(float x) { return __int_as_float(0x7f000000 - __float_as_int(x)); }
inline Label exponent_in(float power) { return (__float_as_int(power) >> 23) - 127; }

// The sign, the exponent and the first digits.
inline int leading_bits(double x) { return __double2hiint(x); }
inline int leading_bits(float x) { return __float_as_int(x); }
inline double with_leading_bits(double x, int bits) { return __hiloint2double(bits, __double2loint(x)); }
inline float with_leading_bits(float /*x*/, int bits) { return __int_as_float(bits); }
// clang-format on

/// In the order of the sizes, with NaN last. It is negative for what does not compete.
inline int size_key(float x, bool competes) {
  return competes ? __float_as_int(x) & 0x7fffffff : -1;
}

inline long long size_key(double x, bool competes) {
  const int leading = competes ? __double2hiint(x) & 0x7fffffff : -1;
  return __double_as_longlong(__hiloint2double(leading, __double2loint(x)));
}

// The library's functions branch for the numbers that are not normal. Where there are none, the
// hardware's estimate and one step of Newton's method take half as long.

inline double rough_inverse(double x) {
  double rough;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  return rough;
}

inline float rough_inverse(float x) {
  float rough;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
  return rough;
}

inline double rough_inverse_root(double x) {
  double rough;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(rough) : "d"(x));
  return rough;
}

inline float rough_inverse_root(float x) {
  float rough;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(rough) : "f"(x));
  return rough;
}

inline double inverse_root_of_normal(double x) {
  const double rough = rough_inverse_root(x);
  const double error = fma(-x * rough, rough, 1.0);
  return fma(rough * error, fma(error, 0.375, 0.5), rough);
}

inline float inverse_root_of_normal(float x) {
  const float rough = rough_inverse_root(x);
  return fmaf(0.5F * rough, fmaf(-x * rough, rough, 1), rough);
}

inline double inverse_of_normal(double x) {
  const double rough = rough_inverse(x);
  const double error = fma(-x, rough, 1.0);
  return fma(rough, fma(error, error, error), rough);
}

inline float inverse_of_normal(float x) {
  const float rough = rough_inverse(x);
  return fmaf(rough, fmaf(-x, rough, 1), rough);
}

// Past this order it would cost a tenth of the time, and equal columns seldom cancel anyway.
constexpr bool rounds_products = VIEWBRIDGE_ROWS <= 8;
inline double rounded_product(double a, double b) {
  return rounds_products ? __dmul_rn(a, b) : a * b;
}
inline float rounded_product(float a, float b) { return rounds_products ? __fmul_rn(a, b) : a * b; }

/// One reciprocal for several quotients. Each is corrected, and so is exact where it can be.
class Divisor {
 public:
  explicit Divisor(Value x)
      : scale_(inverse_of_power(power_below(x))),
        divisor_(x * scale_),
        inverse_(inverse_of_normal(divisor_)) {}

  Value divide(Value x) const {
    x *= scale_;
    const Value rough = x * inverse_;
    return fma(fma(-rough, divisor_, x), inverse_, rough);
  }

 private:
  Value scale_;
  Value divisor_;
  Value inverse_;
};

inline bool any(Mask mask) { return __any_sync(whole_warp, mask) != 0; }

inline int greatest(Label x) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(whole_warp, x);
#else
  for (int span = 1; span < 32; span *= 2) x = max(x, __shfl_xor_sync(whole_warp, x, span));
  return x;
#endif
}

inline Value pick(const Value* line, Label index, int first, int /*last*/) {
  return line[max(index, first)];
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
