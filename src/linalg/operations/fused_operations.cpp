#include "linalg/operations/fused_operations.hpp"

#include <utility>

#include "array/dtype.hpp"
#include "linalg/fused_call.hpp"

namespace viewbridge::linalg {
namespace {

bool suits(const Call& call, Kernel kernel, const Input& a) {
  return suits_fused(call, kernel, a.rows(), a.columns());
}

/// The kernels take one right-hand side after another, where the vendors take them together.
bool suits(const Call& call, Kernel kernel, const Input& a, const Input& b) {
  return b.columns() != 0 && b.columns() <= longest_fused_side && suits(call, kernel, a);
}

}  // namespace

bool try_fused_solve(const Call& call, const Input& a, const Input& b) {
  if (!suits(call, Kernel::solve, a, b)) return false;
  FusedCall fused(call, {&a, &b});
  fused.job.results[0] = fused.result_like(b);
  fused.run(b.columns() == 1 ? Kernel::solve_one : Kernel::solve, a.rows(), a.rows());
  return true;
}

bool try_fused_inv(const Call& call, const Input& a) {
  if (!suits(call, Kernel::inv, a)) return false;
  FusedCall fused(call, {&a});
  fused.job.results[0] = fused.result_like(a);
  fused.run(Kernel::inv, a.rows(), a.rows());
  return true;
}

bool try_fused_det(const Call& call, const Input& a, bool as_logarithm) {
  if (!suits(call, Kernel::det, a)) return false;
  FusedCall fused(call, {&a});
  fused.job.results[0] = fused.result(0, Shape::scalar);
  if (as_logarithm) fused.job.results[1] = fused.result(1, Shape::scalar);
  fused.run(Kernel::det, a.rows(), a.rows());
  return true;
}

bool try_fused_lu_factor(const Call& call, const Input& a, bool checks_finite) {
  if (a.rows() != a.columns() || !suits(call, Kernel::lu_factor, a)) return false;
  FusedCall fused(call, {&a});
  fused.job.results[0] = fused.result_like(a);
  fused.job.results[1] = fused.result(1, Type::int32, Shape::vector, a.rows(), 1);
  fused.job.checks_finite = checks_finite;
  fused.run(Kernel::lu_factor, a.rows(), a.rows());
  return true;
}

bool try_fused_lu_solve(const Call& call, const Input& lu, Input pivots, const Input& b, Form form,
                        bool checks_finite) {
  pivots.holds_pivots = core::same_dtype(pivots.array.dtype, dtype_of(Type::int32));
  if (!pivots.holds_pivots || !suits(call, Kernel::lu_solve, lu, b)) return false;
  const bool is_transposed = form != Form::plain;
  const Input factors = is_transposed ? lu.transposed() : lu;
  FusedCall fused(call, {&factors, &b, &pivots});
  fused.job.results[0] = fused.result_like(b);
  fused.job.is_transposed = is_transposed;
  fused.job.checks_finite = checks_finite;
  fused.run(Kernel::lu_solve, lu.rows(), lu.rows());
  return true;
}

bool try_fused_cholesky(const Call& call, const Input& a, bool is_upper, bool is_row_major) {
  if (!suits(call, Kernel::cholesky, a)) return false;
  const Input lower = is_upper ? a.transposed() : a;
  const Shape shape = is_row_major ? Shape::row_major_matrix : Shape::matrix;
  FusedCall fused(call, {&lower});
  fused.job.results[0] = transposed_if(is_upper, fused.result(0, shape, a.rows(), a.rows()));
  fused.run(Kernel::cholesky, a.rows(), a.rows());
  return true;
}

bool try_fused_cho_solve(const Call& call, const Input& factor, bool is_lower, const Input& b,
                         bool checks_finite) {
  if (!suits(call, Kernel::cho_solve, factor, b)) return false;
  const Input lower = is_lower ? factor : factor.transposed();
  FusedCall fused(call, {&lower, &b});
  fused.job.results[0] = fused.result_like(b);
  fused.job.checks_finite = checks_finite;
  fused.run(Kernel::cho_solve, factor.rows(), factor.rows());
  return true;
}

bool try_fused_qr(const Call& call, const Input& a, QrMode mode) {
  if (mode == QrMode::raw || !suits(call, Kernel::qr, a)) return false;
  const bool has_q = mode != QrMode::r;
  const Index inner = mode == QrMode::complete ? a.rows() : std::min(a.rows(), a.columns());
  FusedCall fused(call, {&a});
  if (has_q) fused.job.results[0] = fused.result(0, Shape::matrix, a.rows(), inner);
  fused.job.results[1] = fused.result(has_q ? 1 : 0, Shape::matrix, inner, a.columns());
  fused.run(Kernel::qr, a.rows(), a.columns(), has_q ? inner : 0);
  return true;
}

bool try_fused_eigh(const Call& call, const Input& a, bool is_lower, bool wants_vectors) {
  if (!suits(call, Kernel::eigh, a)) return false;
  const Index n = a.rows();
  const Input lower = is_lower ? a : a.transposed();
  FusedCall fused(call, {&lower});
  fused.job.results[0] = fused.result(0, Shape::vector, n);
  if (wants_vectors) fused.job.results[1] = fused.result(1, Shape::matrix, n, n);
  fused.run(Kernel::eigh, n, n, wants_vectors ? n : 0);
  return true;
}

bool try_fused_svd(const Call& call, const Input& a, Vectors vectors, bool is_hermitian) {
  if (!suits(call, Kernel::svd, a)) return false;
  const Index m = a.rows();
  const Index n = a.columns();
  const Index k = std::min(m, n);
  const Input tall = m < n ? a.transposed() : a;
  FusedCall fused(call, {&tall});
  auto& [u, values, v] = fused.job.results;
  values = fused.result(vectors == Vectors::none ? 0 : 1, Shape::vector, k);
  if (vectors != Vectors::none) {
    const bool is_full = vectors == Vectors::full;
    u = fused.result(0, Shape::matrix, m, is_full ? m : k);
    // Row-major, so that the vectors of both sides are contiguous.
    v = transposed_if(true, fused.result(2, Shape::row_major_matrix, is_full ? n : k, n));
    if (m < n) std::swap(u, v);
  }
  fused.job.is_symmetric = is_hermitian;
  fused.run(Kernel::svd, tall.rows(), k, u.columns);
  return true;
}

}  // namespace viewbridge::linalg
