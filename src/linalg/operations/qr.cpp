#include "linalg/operations/fused_operations.hpp"
#include "linalg/operations/operations.hpp"
#include "linalg/operations/steps.hpp"

namespace viewbridge::linalg {
namespace {

/// cuSOLVER's count of its workspace overflows soon after.
constexpr Index most_rows_for_vendors = 10'000'000;

/// Applies one reflector after another to the identity.
void form_tall_q(Call& call, const Matrices& q, const Matrices& tau) {
  const Matrices reflectors = call.scratch(call.type, q.rows, tau.rows);
  run(call.engine, reflectors, Triangle{reflectors, q, 1});
  run(call.engine, reflectors.diagonal(), SetOnes{reflectors.diagonal()});
  set_identity(call, q);
  const Matrices weights = call.scratch(call.type, q.columns);
  for (Index index = tau.rows - 1; index >= 0; --index) {
    Matrices reflector = reflectors.corner(q.rows, 1);
    reflector.data = reflectors.moved(index * q.rows);
    multiply(call, q, Form::adjoint, reflector, Form::plain, weights);
    run(call.engine, q, Reflect{q, reflector, weights, tau, index});
  }
}

}  // namespace

void qr(Caller& caller, const Input& a, QrMode mode) {
  require_matrix(a);
  Call call = Call::with_reflectors(caller, promote({&a}), Batch({&a}));
  if (try_fused_qr(call, a, mode)) return;
  const Index m = a.rows();
  const Index n = a.columns();
  const Index k = std::min(m, n);
  const bool has_q = mode == QrMode::reduced || mode == QrMode::complete;
  const Index inner = mode == QrMode::complete ? m : k;
  const Matrices tau = mode == QrMode::raw ? call.result(1, call.type, Shape::vector, k)
                                           : call.scratch(call.type, k);

  // NumPy's raw result is the transpose, for which `a` itself cannot stand.
  Input raw = a.transposed();
  raw.may_overwrite = false;

  // The factorization happens in whichever result has the shape of `a`.
  const bool is_in_q = has_q && inner == n;
  const bool is_in_r = !is_in_q && mode != QrMode::raw && inner == m;
  const int r_position = has_q ? 1 : 0;
  const Matrices work = mode == QrMode::raw ? call.result_from(0, raw, true)
                        : is_in_q           ? call.result_from(0, a)
                        : is_in_r           ? call.result_from(r_position, a)
                                            : call.work_from(a);
  if (!work.is_empty()) call.engine.factor_qr(work, tau);

  if (mode != QrMode::raw) {
    const Matrices r = is_in_r ? work : call.result(r_position, call.type, Shape::matrix, inner, n);
    const Matrices q =
        has_q && !is_in_q ? call.result(0, call.type, Shape::matrix, m, inner) : work;
    if (has_q && !is_in_q) {
      set_identity(call, q);
      copy(call.engine, q.corner(m, k), work.corner(m, k));
    }
    run(call.engine, r, Triangle{r, work, 0});
    if (has_q && !work.is_empty())
      m > most_rows_for_vendors ? form_tall_q(call, q, tau) : call.engine.form_q(q, tau);
  }
  call.finish();
}

}  // namespace viewbridge::linalg
