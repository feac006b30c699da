// The host's memory, and its routines that do not iterate.
#include <cstring>
#include <utility>

#include "array/array.hpp"
#include "array/host_copy.hpp"
#include "device/memory/allocation.hpp"
#include "linalg/cpu/batch_loop.hpp"
#include "linalg/cpu/engine.hpp"
#include "linalg/cpu/lapack.hpp"
#include "linalg/cpu/workspace.hpp"

namespace viewbridge::linalg::cpu {

void* HostEngine::allocate(std::size_t bytes) {
  if (bytes < first_.size() - used_) {
    constexpr std::size_t alignment = core::allocation_alignment;
    return &first_[std::exchange(used_, used_ + ((bytes + alignment - 1) / alignment * alignment))];
  }
  const auto size = static_cast<std::int64_t>(std::min<std::size_t>(bytes, INT64_MAX));
  const vb_array pattern = core::describe_shape({VB_UINT, 1}, 1, &size);
  return blocks_.emplace_back(core::allocate(pattern, core::host_place, "").memory).get();
}

void HostEngine::clear(void* data, std::size_t bytes) { std::memset(data, 0, bytes); }

void HostEngine::copy(const vb_array& destination, const vb_array& source) {
  core::copy_on_host(destination, source);
}

void HostEngine::read(void* host, const void* data, std::size_t bytes) {
  std::memcpy(host, data, bytes);
}

void HostEngine::factor_lu(const Matrices& a, const Matrices& pivots, int* status) {
  static Routines getrf("getrf");
  for_each_matrix(a, [&, call = getrf.of(a.type)](Index i) {
    call(a.rows, a.columns, a.matrix(i), a.leading(), pivots.matrix(i), status + i);
  });
}

void HostEngine::solve_lu(const Matrices& lu, const Matrices& pivots, Form form,
                          const Matrices& b) {
  static Routines getrs("getrs");
  for_each_matrix(b, [&, call = getrs.of(b.type)](Index i) {
    call(form, b.rows, b.columns, lu.matrix(i), lu.leading(), pivots.matrix(i), b.matrix(i),
         b.leading(), 0);
  });
}

void HostEngine::factor_cholesky(const Matrices& a, bool is_lower, int* status) {
  static Routines potrf("potrf");
  for_each_matrix(a, [&, call = potrf.of(a.type)](Index i) {
    call(is_lower ? 'L' : 'U', a.rows, a.matrix(i), a.leading(), status + i);
  });
}

void HostEngine::solve_triangular(const Matrices& a, Triangular how, bool from_right,
                                  const Matrices& b) {
  static Routines trsm("trsm");
  static Routines trsv("trsv");
  const char triangle = how.is_lower ? 'L' : 'U';
  const char diagonal = how.has_unit_diagonal ? 'U' : 'N';
  if (!from_right && b.columns == 1) {
    for_each_matrix(b, [&, call = trsv.of(a.type)](Index i) {
      call(triangle, how.form, diagonal, a.rows, a.matrix(i), a.leading(), b.matrix(i), 1);
    });
    return;
  }
  const Constant one(a.type, 1);
  for_each_matrix(b, [&, call = trsm.of(a.type)](Index i) {
    call(from_right ? 'R' : 'L', triangle, how.form, diagonal, b.rows, b.columns, &one, a.matrix(i),
         a.leading(), b.matrix(i), b.leading());
  });
}

void HostEngine::multiply(const Matrices& a, Form a_form, const Matrices& b, Form b_form,
                          const Matrices& product) {
  static Routines gemm("gemm");
  static Routines gemv("gemv");
  const Constant one(a.type, 1);
  const Constant zero(a.type, 0);
  if (product.columns == 1 && b_form != Form::adjoint) {
    const Index step = b_form == Form::plain ? 1 : b.leading();
    for_each_matrix(a, [&, call = gemv.of(a.type)](Index i) {
      call(a_form, a.rows, a.columns, &one, a.matrix(i), a.leading(), b.matrix(i), step, &zero,
           product.matrix(i), 1);
    });
    return;
  }
  const Index inner = a_form == Form::plain ? a.columns : a.rows;
  const Matrices& largest = inner > product.columns ? a : product;
  for_each_matrix(largest, [&, call = gemm.of(a.type)](Index i) {
    call(a_form, b_form, product.rows, product.columns, inner, &one, a.matrix(i), a.leading(),
         b.matrix(i), b.leading(), &zero, product.matrix(i), product.leading());
  });
}

void HostEngine::factor_qr(const Matrices& a, const Matrices& tau) {
  static Routines geqrf("geqrf");
  Workspace work(a.type);
  const auto factor = [&, call = geqrf.of(a.type)](Index i) {
    call(a.rows, a.columns, a.matrix(i), a.leading(), tau.matrix(i), work.data, work.size, 0);
  };
  factor(0);
  work.allocate_as_asked(*this, a.columns);
  for_each_matrix(a, factor);
}

void HostEngine::form_q(const Matrices& q, const Matrices& tau) {
  static Routines orgqr("orgqr", "ungqr");
  Workspace work(q.type);
  const auto form = [&, call = orgqr.of(q.type)](Index i) {
    call(q.rows, q.columns, tau.rows, q.matrix(i), q.leading(), tau.matrix(i), work.data, work.size,
         0);
  };
  form(0);
  work.allocate_as_asked(*this, q.columns);
  for_each_matrix(q, form);
}

}  // namespace viewbridge::linalg::cpu
