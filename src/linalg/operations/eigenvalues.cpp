#include "linalg/operations/fused_operations.hpp"
#include "linalg/operations/operations.hpp"
#include "linalg/operations/steps.hpp"
#include "linalg/spectral_programs.hpp"

namespace viewbridge::linalg {

void eigh(Caller& caller, const Input& a, const Input* b, bool is_lower, bool wants_vectors) {
  const Index n = require_square(a);
  if (b != nullptr && require_square(*b) != n) {
    throw Error("expected matrices of one order, got " + shape_text(a) + " and " + shape_text(*b) +
                ".");
  }
  Call call(caller, {&a, b != nullptr ? b : &a});
  if (b == nullptr && try_fused_eigh(call, a, is_lower, wants_vectors)) return;
  Engine& engine = call.engine;
  const Matrices values = call.result(0, real_type(call.type), Shape::vector, n);
  const Matrices work = wants_vectors ? call.result_from(1, a) : call.work_from(a);
  if (work.is_empty()) return;
  run(engine, work, Mirror{work, is_lower ? 1 : 0});

  // With b = L L*, the vectors of inv(L) a inv(L*) are L* times those that are wanted.
  const Matrices factor = b != nullptr ? call.work_from(*b) : Matrices{};
  if (b != nullptr) {
    run(engine, factor, Mirror{factor, is_lower ? 1 : 0});
    call.require_finite(factor);
    factor_cholesky(call, factor, true, Failure::indefinite_b);
    engine.solve_triangular(factor, {true, false, Form::plain}, false, work);
    engine.solve_triangular(factor, {true, false, Form::adjoint}, true, work);
    run(engine, work, Mirror{work, 1});
  }
  const Conditioning conditioning(call, work);
  engine.eigh(work, values, wants_vectors, call.status(Failure::unconverged));
  conditioning.multiply(values);
  if (b != nullptr && wants_vectors) {
    engine.solve_triangular(factor, {true, false, Form::adjoint}, false, work);
  }
  call.finish();
}

void eig(Caller& caller, const Input& a, bool wants_vectors) {
  const Index n = require_square(a);
  // As in NumPy: in single precision, badly scaled rows can cost an eigenvector every digit.
  const Type given = promote({&a});
  Call call(caller, given, in_double_precision(given), Batch({&a}));
  const Type result_type = complex_type(call.type);
  const Matrices values = call.result(0, result_type, Shape::vector, n);
  const Matrices vectors =
      wants_vectors ? call.result(1, result_type, Shape::matrix, n, n) : Matrices{};
  if (values.is_empty()) return;

  const Matrices work = call.work_from(a);
  // On the host too: the geev in some of SciPy's wheels never undoes its own scaling.
  const Conditioning conditioning(call, work, true);
  int* status = call.status(Failure::unconverged);
  if (is_complex(call.type)) {
    call.engine.eig(work, values, vectors, status);
  } else {
    const Matrices parts = call.scratch(call.type, n, 2);
    const Matrices packed = wants_vectors ? call.scratch(call.type, n, n) : Matrices{};
    call.engine.eig(work, parts, packed, status);
    run(call.engine, values, JoinValues{values, parts});
    run(call.engine, vectors, JoinVectors{vectors, packed, parts});
  }
  conditioning.multiply(values);
  call.finish();
}

}  // namespace viewbridge::linalg
