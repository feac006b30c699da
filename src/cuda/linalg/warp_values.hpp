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
inline Value square_root(Value x) { return sqrt(x); }
inline Value logarithm(Value x) { return log(x); }
inline Value scaled_by_power(Value x, Label exponent) { return ldexp(x, exponent); }

// clang-format off
inline double without_fraction(double x) { return __hiloint2double(__double2hiint(x) & 0x7ff00000, 0); }
inline double inverse_of_power(double x) { return __hiloint2double(0x7fe00000 - __double2hiint(x), 0); }
inline Label exponent_in(double power) { return (__double2hiint(power) >> 20) - 1023; }
inline float without_fraction(float x) { return __int_as_float(__float_as_int(x) & 0x7f800000); }
inline float inverse_of_power(float x) { return __int_as_float(0x7f000000 - __float_as_int(x)); }
inline Label exponent_in(float power) { return (__float_as_int(power) >> 23) - 127; }

/// In the order of the sizes, with NaN last.
inline long long size_key(double x) { return __double_as_longlong(x) & 0x7fffffffffffffff; }
inline int size_key(float x) { return __float_as_int(x) & 0x7fffffff; }
// clang-format on

inline double inverse_root(double x) { return rsqrt(x); }

/// The hardware's is two units off, which would add up over a thousand rotations.
inline float inverse_root(float x) {
  const float rough = rsqrtf(x);
  return fmaf(0.5F * rough, fmaf(-x * rough, rough, 1), rough);
}

/// The GPU's own division is long, and longer still for a dividend of zero.
class Divisor {
 public:
  explicit Divisor(Value x)
      : lift_(absolute(x) < 0x1p-100F ? 0x1p60F : 1), divisor_(x * lift_), inverse_(1 / divisor_) {}

  Value divide(Value x) const {
    x *= lift_;
    const Value rough = x * inverse_;
    const Value corrected = fma(fma(-rough, divisor_, x), inverse_, rough);
    return isnan(corrected) ? rough : corrected;
  }

 private:
  Value lift_;  // so that the inverse does not overflow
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
