// Cholesky's factorization, and triangular systems.
#include "linalg/operations/fused_operations.hpp"
#include "linalg/operations/operations.hpp"
#include "linalg/operations/steps.hpp"

namespace viewbridge::linalg {
namespace {

struct System {
  Matrices a;
  Matrices x;
};

System prepare(Call& call, const Input& a, const Input& b, bool needs_adjoint, bool has_diagonal,
               bool checks_finite) {
  const Matrices x = call.result_from(0, b);
  // BLAS cannot conjugate a matrix without transposing it.
  const Matrices matrix = call.operand(a, !needs_adjoint || !is_complex(call.type));
  if (checks_finite) {
    call.require_finite(matrix);
    call.require_finite(x);
  }
  if (has_diagonal) {
    run(call.engine, matrix.diagonal(),
        Require{matrix.diagonal(), call.status(Failure::singular), Require::nonzero});
  }
  return {matrix, x};
}

void substitute(Call& call, System system, Triangular how) {
  if (system.x.is_empty()) return;
  if (system.a.is_transposed()) {
    system.a = system.a.transposed();
    how.is_lower = !how.is_lower;
    how.form = how.form == Form::plain ? Form::transposed : Form::plain;
  }
  call.engine.solve_triangular(system.a, how, false, system.x);
}

}  // namespace

void cholesky(Caller& caller, const Input& a, bool is_upper) {
  require_square(a);
  Call call(caller, {&a});
  // The transpose has the transposed factor. cuSOLVER is faster on a lower triangle, and the host
  // would rather not rearrange the memory.
  const bool transposes = call.engine.is_gpu ? is_upper : a.is_row_major();
  if (try_fused_cholesky(call, a, is_upper, transposes)) return;
  const Matrices factor = call.result_from(0, a, transposes);
  const bool is_lower = is_upper == transposes;
  factor_cholesky(call, factor, is_lower, Failure::indefinite);
  run(call.engine, factor, Triangle{factor, factor, is_lower ? 1 : 0});
  call.finish();
}

void cho_solve(Caller& caller, const Input& factor, bool is_lower, Input b, bool checks_finite) {
  require_square(factor);
  require_right_side(b, factor);
  Call call(caller, {&factor, &b});
  if (try_fused_cho_solve(call, factor, is_lower, b, checks_finite)) return;
  const System system = prepare(call, factor, b, true, true, checks_finite);
  substitute(call, system, {is_lower, false, is_lower ? Form::plain : Form::adjoint});
  substitute(call, system, {is_lower, false, is_lower ? Form::adjoint : Form::plain});
  call.finish();
}

void solve_triangular(Caller& caller, const Input& a, Input b, Triangular how, bool checks_finite) {
  require_square(a);
  require_right_side(b, a);
  Call call(caller, {&a, &b});
  const bool needs_adjoint = how.form == Form::adjoint;
  substitute(call, prepare(call, a, b, needs_adjoint, !how.has_unit_diagonal, checks_finite), how);
  call.finish();
}

}  // namespace viewbridge::linalg
