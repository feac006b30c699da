// Real and complex arithmetic for programs.hpp. NVRTC compiles this text too, so it includes
// nothing there.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

namespace viewbridge::linalg {

using Index = long long;

template <class R>
struct Complex {
  R real;
  R imag;
};

template <class T>
struct Parts {
  using Real = T;
  static T make(double real, double /*imag*/) { return static_cast<T>(real); }
};

template <class R>
struct Parts<Complex<R>> {
  using Real = R;
  static Complex<R> make(double real, double imag) {
    return {static_cast<R>(real), static_cast<R>(imag)};
  }
};

template <class T>
using RealOf = typename Parts<T>::Real;

template <class T>
T number(double real, double imag = 0) {
  return Parts<T>::make(real, imag);
}

// clang-format off
template <class R> R real_of(R x) { return x; }
template <class R> R imag_of(R /*x*/) { return 0; }
template <class R> R real_of(Complex<R> x) { return x.real; }
template <class R> R imag_of(Complex<R> x) { return x.imag; }
template <class T> T conjugate(T x) { return number<T>(real_of(x), -imag_of(x)); }
template <class T> bool is_zero(T x) { return real_of(x) == 0 && imag_of(x) == 0; }
template <class T> bool is_finite(T x) { return real_of(x) * 0 == 0 && imag_of(x) * 0 == 0; }
// clang-format on

/// LAPACK's measure for a pivot.
template <class T>
double taxicab(T x) {
  return fabs(static_cast<double>(real_of(x))) + fabs(static_cast<double>(imag_of(x)));
}

template <class T>
T times_power_of_two(T x, int exponent) {
  return number<T>(ldexp(static_cast<double>(real_of(x)), exponent),
                   ldexp(static_cast<double>(imag_of(x)), exponent));
}

/// Of the larger part.
template <class T>
int exponent_of(T x) {
  int exponent = 0;
  frexp(fmax(taxicab(real_of(x)), taxicab(imag_of(x))), &exponent);
  return exponent;
}

template <class R>
Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.real - b.real, a.imag - b.imag};
}

template <class R>
Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {(a.real * b.real) - (a.imag * b.imag), (a.real * b.imag) + (a.imag * b.real)};
}

/// Smith's method, which squares nothing and so does not overflow.
template <class R>
Complex<R> operator/(Complex<R> a, Complex<R> b) {
  if (taxicab(b.real) < taxicab(b.imag)) {
    a = {a.imag, -a.real};
    b = {b.imag, -b.real};
  }
  const R ratio = b.imag / b.real;
  const R divisor = b.real + (b.imag * ratio);
  return {(a.real + (a.imag * ratio)) / divisor, (a.imag - (a.real * ratio)) / divisor};
}

/// A stack of matrices. Steps count elements.
struct Stack {
  template <class T>
  T& at(Index matrix, Index row, Index column = 0) const {
    return static_cast<T*>(data)[(matrix * step) + (row * row_step) + (column * column_step)];
  }

  void* data;
  Index count;
  Index rows;
  Index columns;
  Index step;
  Index row_step;
  Index column_step;
};

}  // namespace viewbridge::linalg
