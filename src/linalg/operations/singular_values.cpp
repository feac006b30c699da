// The singular value decomposition, and what rests on it.
#include <vector>

#include "linalg/operations/fused_operations.hpp"
#include "linalg/operations/operations.hpp"
#include "linalg/operations/steps.hpp"
#include "linalg/spectral_programs.hpp"

namespace viewbridge::linalg {
namespace {

struct Decomposition {
  Matrices u;
  Matrices values;
  Matrices vh;
};

/// A copy of the argument that is ready to be decomposed.
class Subject {
 public:
  /// As in NumPy, a Hermitian matrix is read from its lower triangle.
  Subject(Call& call, const Input& a, bool is_hermitian)
      : call_(call),
        a_(for_engine(call, a)),
        is_hermitian_(is_hermitian),
        work(mirrored(call.work_from(a_))),
        conditioning(call, work) {}

  void decompose(const Decomposition& parts) const {
    Engine& engine = call_.engine;
    if (work.is_empty()) {
      set_identity(call_, parts.u);
      set_identity(call_, parts.vh);
      return;
    }
    if (engine.is_gpu) {
      if (engine.try_quick_svd(work, parts.values, parts.u, parts.vh)) return;
      call_.load(work, a_);
      const Conditioning same_again(call_, mirrored(work));
    }
    engine.svd(work, parts.values, parts.u, parts.vh, call_.status(Failure::unconverged));
  }

  Decomposition decompose_thin(const Matrices& values) const {
    const Decomposition parts{call_.scratch(call_.type, work.rows, values.rows), values,
                              call_.scratch(call_.type, values.rows, work.columns)};
    decompose(parts);
    return parts;
  }

 private:
  /// A GPU may have to start again.
  static Input for_engine(const Call& call, Input a) {
    a.may_overwrite = a.may_overwrite && !call.engine.is_gpu;
    return a;
  }

  Matrices mirrored(const Matrices& a) const {
    if (is_hermitian_) run(call_.engine, a, Mirror{a, 1});
    return a;
  }

  Call& call_;
  Input a_;
  bool is_hermitian_;

 public:
  const Matrices work;
  const Conditioning conditioning;
};

double ratio_by_size(const Call& call, const Input& a) {
  return epsilon_of(call.given_type) * static_cast<double>(std::max(a.rows(), a.columns()));
}

/// Of the matrices that have not failed.
bool have_rank(Call& call, const Matrices& ranks, const int* status, Index expected) {
  std::vector<int> found(ranks.count);
  std::vector<int> failed(ranks.count);
  if (found.empty()) return true;
  call.engine.read(found.data(), ranks.data, found.size() * sizeof(int));
  call.engine.read(failed.data(), status, failed.size() * sizeof(int));
  return std::equal(found.begin(), found.end(), failed.begin(),
                    [&](int rank, int failure) { return rank == expected || failure != 0; });
}

}  // namespace

void svd(Caller& caller, const Input& a, Vectors vectors, bool is_hermitian) {
  require_matrix(a);
  if (is_hermitian) require_square(a);
  Call call = Call::with_reflectors(caller, promote({&a}), Batch({&a}));
  if (try_fused_svd(call, a, vectors, is_hermitian)) return;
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
  const Subject subject(call, a, is_hermitian);
  subject.decompose(parts);
  subject.conditioning.multiply(parts.values);
  call.finish();
}

void pinv(Caller& caller, const Input& a, Tolerance tolerance, bool is_hermitian) {
  require_matrix(a);
  if (is_hermitian) require_square(a);
  if (tolerance.ratios) {
    make_column(*tolerance.ratios);
    make_column(*tolerance.ratios);
  }
  Call call = Call::with_reflectors(
      caller, promote({&a}), tolerance.ratios ? Batch({&a, &*tolerance.ratios}) : Batch({&a}));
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

  const Subject subject(call, a, is_hermitian);
  const Decomposition parts = subject.decompose_thin(values);
  const Matrices inverse = call.result(0, call.type, Shape::matrix, a.columns(), a.rows());
  run(call.engine, parts.vh, DivideRows{parts.vh, cutoff});
  multiply(call, parts.vh, Form::adjoint, parts.u, Form::adjoint, inverse);
  subject.conditioning.divide(inverse);
  call.finish();
}

void lstsq(Caller& caller, const Input& a, Input b, std::optional<double> ratio) {
  require_matrix(a);
  require_right_side(b, a);
  Call call = Call::with_reflectors(caller, promote({&a, &b}), Batch({&a, &b}));
  const Index m = a.rows();
  const Index n = a.columns();
  const Index sides = b.columns();
  const Matrices x =
      call.result(0, call.type, b.is_vector ? Shape::vector : Shape::matrix, n, sides);
  const Matrices ranks = call.result(2, Type::int32, Shape::scalar);
  const Matrices values = call.result(3, real_type(call.type), Shape::vector, std::min(m, n));
  const Cutoff cutoff{values,
                      {},
                      !ratio                       ? ratio_by_size(call, a)
                      : *ratio <= 0 || *ratio >= 1 ? epsilon_of(call.given_type) / 2
                                                   : *ratio};

  const Subject subject(call, a, false);
  const Matrices room = call.scratch(call.type, std::max(m, n), sides);
  const Matrices right = room.corner(m, sides);
  run(call.engine, room, SetDiagonal{room, 0});
  call.load(right, b);
  const Conditioning of_b(call, right, false);
  if (!subject.work.is_empty() && sides != 0 &&
      call.engine.try_least_squares(subject.work, room, values, cutoff.common_ratio,
                                    call.status(Failure::unconverged))) {
    copy(call.engine, x, room.corner(n, sides));
  } else {
    const Decomposition parts = subject.decompose_thin(values);
    const Matrices weights = call.scratch(call.type, values.rows, sides);
    multiply(call, parts.u, Form::adjoint, right, Form::plain, weights);
    run(call.engine, weights, DivideRows{weights, cutoff});
    multiply(call, parts.vh, Form::adjoint, weights, Form::plain, x);
  }
  run(call.engine, call.type, {ranks.count, 1, 1}, CountRank{ranks, cutoff});
  subject.conditioning.multiply(values);
  subject.conditioning.divide(x);

  const bool has_residuals = m > n && have_rank(call, ranks, subject.conditioning.status, n);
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
