// The operations that rest on an LU factorization.
#include "array/errors.hpp"
#include "linalg/lu_programs.hpp"
#include "linalg/operations/fused_operations.hpp"
#include "linalg/operations/operations.hpp"
#include "linalg/operations/steps.hpp"

namespace viewbridge::linalg {
namespace {

void factor(Call& call, const Matrices& a, const Matrices& pivots, int* status) {
  if (a.is_empty()) return;
  if (a.rows == a.columns && a.rows <= small_order) {
    run(call.engine, a.type, {a.count, 1, 1}, SmallFactor{a, pivots, status});
  } else {
    call.engine.factor_lu(a, pivots, status);
  }
}

void substitute(Call& call, const Matrices& lu, const Matrices& pivots, Form form,
                const Matrices& b) {
  if (b.is_empty()) return;
  if (form == Form::plain && lu.rows <= small_order) {
    run(call.engine, b.type, {b.count, 1, b.columns}, SmallSolve{lu, pivots, b});
  } else {
    call.engine.solve_lu(lu, pivots, form, b);
  }
}

void solve_in_place(Call& call, const Input& a, const Matrices& b, Refinement refinement) {
  Input kept = a;
  kept.may_overwrite = false;
  const bool refines = refinement != Refinement::none && call.engine.is_gpu && !b.is_empty();
  if (!refines || !call.engine.try_refine(refinement, call.work_from(kept), b)) {
    const Matrices lu = call.work_from(a);
    const Matrices pivots = call.scratch(Type::int32, lu.rows);
    factor(call, lu, pivots, call.status(Failure::singular));
    substitute(call, lu, pivots, Form::plain, b);
  }
  call.finish();
}

}  // namespace

void solve(Caller& caller, const Input& a, Input b, Refinement refinement) {
  require_square(a);
  require_right_side(b, a);
  Call call(caller, {&a, &b});
  if (try_fused_solve(call, a, b)) return;
  solve_in_place(call, a, call.result_from(0, b), refinement);
}

void inv(Caller& caller, const Input& a) {
  const Index n = require_square(a);
  Call call(caller, {&a});
  if (try_fused_inv(call, a)) return;
  const Matrices inverse = call.result(0, call.type, Shape::matrix, n, n);
  set_identity(call, inverse);
  solve_in_place(call, a, inverse, Refinement::none);
}

void det(Caller& caller, const Input& a, bool as_logarithm) {
  const Index n = require_square(a);
  Call call(caller, {&a});
  if (try_fused_det(call, a, as_logarithm)) return;
  const Matrices result = call.result(0, call.type, Shape::scalar);
  const Matrices logarithm =
      as_logarithm ? call.result(1, real_type(call.type), Shape::scalar) : Matrices{};
  const Matrices lu = call.work_from(a.is_row_major() ? a.transposed() : a);
  const Matrices pivots = call.scratch(Type::int32, n);
  factor(call, lu, pivots, call.zeros());
  const Matrices factors = call.scratch(call.type, n);
  run(call.engine, factors, SignedDiagonal{factors, lu, pivots});
  run(call.engine, result, Product{result, logarithm, factors});
  call.finish();
}

void lu_factor(Caller& caller, const Input& a, bool checks_finite) {
  require_matrix(a);
  Call call(caller, {&a});
  if (try_fused_lu_factor(call, a, checks_finite)) return;
  const Matrices pivots =
      call.result(1, Type::int32, Shape::vector, std::min(a.rows(), a.columns()));
  const Matrices lu = call.result_from(0, a);
  if (checks_finite) call.require_finite(lu);
  factor(call, lu, pivots, call.status(Failure::singular));
  run(call.engine, pivots, CountPivotsFromZero{pivots});
  call.finish();
}

void lu_solve(Caller& caller, const Input& lu, Input pivots, Input b, Form form,
              bool checks_finite) {
  const Index n = require_square(lu);
  require_right_side(b, lu);
  const std::uint16_t kind = pivots.array.dtype.kind;
  // NumPy makes floats of an empty list.
  const bool has_integers = kind == VB_INT || kind == VB_UINT || n == 0;
  if (pivots.array.rank == 0 || pivots.array.extents[pivots.array.rank - 1] != n || !has_integers) {
    throw core::Refusal("expected " + std::to_string(n) + " integers for each matrix, got " +
                        shape_text(pivots) + ". Pass what lu_factor gave.");
  }
  make_column(pivots);
  Call call(caller, promote({&lu, &b}), Batch({&lu, &pivots, &b}));
  if (try_fused_lu_solve(call, lu, pivots, b, form, checks_finite)) return;
  const Matrices x = call.result_from(0, b);
  const Matrices factors = call.operand(lu, false);
  if (checks_finite) {
    call.require_finite(factors);
    call.require_finite(x);
  }
  const Matrices given = call.scratch(Type::float64, n);
  const Matrices rows = call.scratch(Type::int32, n);
  call.load(given, pivots);
  run(call.engine, rows, ReadPivots{rows, given, call.status(Failure::bad_pivot)});
  run(call.engine, factors.diagonal(),
      Require{factors.diagonal(), call.status(Failure::singular), Require::nonzero});
  substitute(call, factors, rows, form, x);
  call.finish();
}

}  // namespace viewbridge::linalg
