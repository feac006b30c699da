// The singular value decomposition, and what rests on it.
#include <vector>

#include "linalg/operations.hpp"
#include "linalg/spectral_programs.hpp"
#include "linalg/steps.hpp"

namespace viewbridge::linalg {
namespace {

struct Decomposition {
  Matrices u;
  Matrices values;
  Matrices vh;
};

/// As in NumPy, a Hermitian matrix is read from its lower triangle.
Matrices work_for(Call& call, const Input& a, bool is_hermitian) {
  if (is_hermitian) require_square(a);
  const Matrices work = call.work_from(a);
  if (is_hermitian) run(call.engine, work, Mirror{work, 1});
  return work;
}

void decompose(Call& call, const Matrices& work, const Decomposition& parts) {
  if (work.is_empty()) {
    set_identity(call, parts.u);
    set_identity(call, parts.vh);
  } else {
    call.engine.svd(work, parts.values, parts.u, parts.vh, call.status(Failure::unconverged));
  }
}

Decomposition decompose_thin(Call& call, const Matrices& work, const Matrices& values) {
  const Decomposition parts{call.scratch(call.type, work.rows, values.rows), values,
                            call.scratch(call.type, values.rows, work.columns)};
  decompose(call, work, parts);
  return parts;
}

double ratio_by_size(const Call& call, const Input& a) {
  return epsilon_of(call.given_type) * static_cast<double>(std::max(a.rows(), a.columns()));
}

bool are_all(Call& call, const Matrices& ranks, Index expected) {
  std::vector<int> found(ranks.count);
  if (!found.empty()) call.engine.read(found.data(), ranks.data, found.size() * sizeof(int));
  return std::count(found.begin(), found.end(), expected) == ranks.count;
}

}  // namespace

void svd(Caller& caller, const Input& a, Vectors vectors, bool is_hermitian) {
  require_matrix(a);
  Call call(caller, {&a});
  const Index m = a.rows();
  const Index n = a.columns();
  const Index k = std::min(m, n);
  Decomposition parts{};
  parts.values =
      call.result(vectors == Vectors::none ? 0 : 1, real_type(call.type), Shape::vector, k);
  if (vectors != Vectors::none) {
    parts.u = call.result(0, call.type, Shape::matrix, m, vectors == Vectors::full ? m : k);
    parts.vh = call.result(2, call.type, Shape::matrix, vectors == Vectors::full ? n : k, n);
  }
  const Matrices work = work_for(call, a, is_hermitian);
  const Conditioning conditioning(call, work);
  decompose(call, work, parts);
  conditioning.multiply(parts.values);
  call.finish();
}

void pinv(Caller& caller, const Input& a, Tolerance tolerance, bool is_hermitian) {
  require_matrix(a);
  if (tolerance.ratios) {
    make_column(*tolerance.ratios);
    make_column(*tolerance.ratios);
  }
  Call call(caller, promote({&a}),
            tolerance.ratios ? Batch({&a, &*tolerance.ratios}) : Batch({&a}));
  const Matrices values = call.scratch(real_type(call.type), std::min(a.rows(), a.columns()));

  Cutoff cutoff{values, {}, tolerance.ratio};
  if (tolerance.ratios) {
    const Matrices ratios = call.scratch(Type::float64, 1);
    call.load(ratios, *tolerance.ratios);
    cutoff.ratios = ratios;
  } else if (tolerance.rule != Tolerance::number) {
    // NumPy's constant suits it since it computes in double precision, whatever it is given.
    const bool is_constant = tolerance.rule == Tolerance::of_pinv && !is_single(call.given_type);
    cutoff.common_ratio = is_constant ? 1e-15 : ratio_by_size(call, a);
  }

  const Matrices work = work_for(call, a, is_hermitian);
  const Conditioning conditioning(call, work);
  const Decomposition parts = decompose_thin(call, work, values);
  const Matrices inverse = call.result(0, call.type, Shape::matrix, a.columns(), a.rows());
  run(call.engine, parts.vh, DivideRows{parts.vh, cutoff});
  multiply(call, parts.vh, Form::adjoint, parts.u, Form::adjoint, inverse);
  conditioning.divide(inverse);
  call.finish();
}

void lstsq(Caller& caller, const Input& a, Input b, std::optional<double> ratio) {
  require_matrix(a);
  require_right_side(b, a);
  Call call(caller, {&a, &b});
  const Index m = a.rows();
  const Index n = a.columns();
  const Index sides = b.columns();
  const Matrices x =
      call.result(0, call.type, b.is_vector ? Shape::vector : Shape::matrix, n, sides);
  const Matrices ranks = call.result(2, Type::int32, Shape::scalar);
  const Matrices values = call.result(3, real_type(call.type), Shape::vector, std::min(m, n));
  const Cutoff cutoff{values,
                      {},
                      !ratio       ? ratio_by_size(call, a)
                      : *ratio < 0 ? epsilon_of(call.given_type) / 2
                                   : *ratio};

  const Matrices work = call.work_from(a);
  const Matrices room = call.scratch(call.type, std::max(m, n), sides);
  const Matrices right = room.corner(m, sides);
  run(call.engine, room, SetDiagonal{room, 0});
  call.load(right, b);
  const Conditioning of_a(call, work);
  const Conditioning of_b(call, right);
  if (!work.is_empty() && sides != 0 &&
      call.engine.try_least_squares(work, room, values, cutoff.common_ratio,
                                    call.status(Failure::unconverged))) {
    copy(call.engine, x, room.corner(n, sides));
  } else {
    const Decomposition parts = decompose_thin(call, work, values);
    const Matrices weights = call.scratch(call.type, values.rows, sides);
    multiply(call, parts.u, Form::adjoint, right, Form::plain, weights);
    run(call.engine, weights, DivideRows{weights, cutoff});
    multiply(call, parts.vh, Form::adjoint, weights, Form::plain, x);
  }
  run(call.engine, call.type, {ranks.count, 1, 1}, CountRank{ranks, cutoff});
  of_a.multiply(values);
  of_a.divide(x);
  of_b.multiply(x);

  const bool has_residuals = m > n && are_all(call, ranks, n);
  const Matrices residuals =
      call.result(1, real_type(call.type), Shape::vector, has_residuals ? sides : 0);
  if (has_residuals) {
    multiply(call, call.operand(a, true), Form::plain, x, Form::plain, right);
    run(call.engine, call.type, {right.count, 1, sides},
        SquaredDistance{residuals, right, call.operand(b, true)});
  }
  call.finish();
}

}  // namespace viewbridge::linalg
