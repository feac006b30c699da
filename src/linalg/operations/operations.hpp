// Each operation, once for every device. docs/linalg.md has what they mean.
#pragma once

#include <optional>

#include "linalg/call.hpp"

namespace viewbridge::linalg {

// lu.cpp
void solve(Caller& caller, const Input& a, Input b, Refinement refinement);
void inv(Caller& caller, const Input& a);
void det(Caller& caller, const Input& a, bool as_logarithm);
void lu_factor(Caller& caller, const Input& a, bool checks_finite);
void lu_solve(Caller& caller, const Input& lu, Input pivots, Input b, Form form,
              bool checks_finite);

// triangular.cpp
void cholesky(Caller& caller, const Input& a, bool is_upper);
void cho_solve(Caller& caller, const Input& factor, bool is_lower, Input b, bool checks_finite);
void solve_triangular(Caller& caller, const Input& a, Input b, Triangular how, bool checks_finite);

// tridiagonal.cpp
void solve_tridiagonal(Caller& caller, Input lower, Input diagonal, Input upper, Input b);

// qr.cpp
enum class QrMode : std::uint8_t { reduced, complete, r, raw };
void qr(Caller& caller, const Input& a, QrMode mode);

// singular_values.cpp
enum class Vectors : std::uint8_t { none, thin, full };
void svd(Caller& caller, const Input& a, Vectors vectors, bool is_hermitian);

/// Singular values up to this share of the largest count as zero.
struct Tolerance {
  enum Rule : std::uint8_t { by_size, of_pinv, number } rule;
  double ratio;
  std::optional<Input> ratios;
};
void pinv(Caller& caller, const Input& a, Tolerance tolerance, bool is_hermitian);
void lstsq(Caller& caller, const Input& a, Input b, std::optional<double> ratio);

// eigenvalues.cpp
void eigh(Caller& caller, const Input& a, const Input* b, bool is_lower, bool wants_vectors);
void eig(Caller& caller, const Input& a, bool wants_vectors);

// matmul.cpp
void matmul(Caller& caller, Input a, Input b);

}  // namespace viewbridge::linalg
