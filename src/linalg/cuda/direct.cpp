// The GPU's routines that do not iterate.
#include "linalg/cuda/engine.hpp"
#include "linalg/lu_programs.hpp"
#include "linalg/run_program.hpp"

namespace viewbridge::cuda {
namespace {

using linalg::Constant;
using linalg::Matrices;
using linalg::Refinement;
using linalg::Type;

/// cuSOLVER's pivots have 64 bits. These are their lower halves, and all of them fit there.
Matrices allocate_wide_pivots(linalg::Engine& engine, const Matrices& pivots) {
  Matrices halves = allocate_matrices(engine, Type::int32, pivots.count, 2 * pivots.rows, 1);
  halves.row_step = 2;
  return halves.corner(pivots.rows, 1);
}

/// As in cusolverDnDSgesv: the type of the system, then that of the factors.
std::string letters_of(Type type, Refinement from) {
  const auto lowest = static_cast<std::size_t>(from) - 1;
  return {"SDCZ"[static_cast<std::size_t>(type)], (is_complex(type) ? "CYKE" : "SXHB")[lowest]};
}

}  // namespace

void GpuEngine::factor_lu(const Matrices& a, const Matrices& pivots, int* status) {
  static Functions batched(Library::cublas, "getrfBatched");
  static Function size_of(Library::cusolver, "cusolverDnXgetrf_bufferSize");
  static Function getrf(Library::cusolver, "cusolverDnXgetrf");
  if (suits_batch(a) && a.rows == a.columns) {
    void** addresses = addresses_of(a);
    in_parts(a.count, most_in_batch, [&](Index first, Index size) {
      batched[a.type](blas(), narrow(a.rows), addresses + first, narrow(a.leading()),
                      pivots.matrix(first), status + first, narrow(size));
    });
    return;
  }
  const int type = code_of(a.type);
  Workspace work;
  size_of(solver(), default_settings, a.rows, a.columns, type, a.data, a.leading(), type,
          &work.device_bytes, &work.host_bytes);
  reserve(work);
  const Matrices wide = allocate_wide_pivots(*this, pivots);
  for (Index i = 0; i < a.count; ++i) {
    getrf(solver(), default_settings, a.rows, a.columns, type, a.matrix(i), a.leading(),
          wide.matrix(i), type, work.device, work.device_bytes, work.host, work.host_bytes,
          status + i);
  }
  linalg::copy(*this, pivots, wide);
  release(work.device);
}

void GpuEngine::solve_lu(const Matrices& lu, const Matrices& pivots, Form form, const Matrices& b) {
  static Functions batched(Library::cublas, "getrsBatched");
  static Function getrs(Library::cusolver, "cusolverDnXgetrs");
  if (suits_batch(lu) && b.columns <= most_in_batch) {
    void** factors = addresses_of(lu);
    void** sides = addresses_of(b);
    in_parts(b.count, most_in_batch, [&](Index first, Index size) {
      int wrong_argument = 0;
      batched[b.type](blas(), code_of(form), narrow(b.rows), narrow(b.columns), factors + first,
                      narrow(lu.leading()), pivots.matrix(first), sides + first,
                      narrow(b.leading()), &wrong_argument, narrow(size));
    });
    return;
  }
  // getrs exchanges one pair of rows after another.
  constexpr Index many_sides = 16;
  if (form == Form::plain && b.columns >= many_sides) {
    const Matrices origins = allocate_matrices(*this, Type::int32, b.count, b.rows, 1);
    const Matrices given = allocate_matrices(*this, b.type, b.count, b.rows, b.columns);
    linalg::copy(*this, given, b);
    linalg::run(*this, origins, linalg::TraceRows{origins, pivots});
    linalg::run(*this, b, linalg::GatherRows{b, given, origins});
    release(given.data);
    solve_triangular(lu, {true, true, Form::plain}, false, b);
    solve_triangular(lu, {false, false, Form::plain}, false, b);
    return;
  }
  const int type = code_of(b.type);
  const Matrices wide = allocate_wide_pivots(*this, pivots);
  clear(wide.data, wide.count * wide.step * sizeof(int));
  linalg::copy(*this, wide, pivots);
  int* status = unread_status();
  for (Index i = 0; i < b.count; ++i) {
    getrs(solver(), default_settings, code_of(form), b.rows, b.columns, type, lu.matrix(i),
          lu.leading(), wide.matrix(i), type, b.matrix(i), b.leading(), status);
  }
}

bool GpuEngine::try_refine(Refinement from, const Matrices& a, const Matrices& b) {
  // Each side costs its own iterations, so with many a plain solve is faster. So it is for a batch.
  constexpr Index most_sides = 32;
  if ((is_single(a.type) && from == Refinement::float32) || b.columns > most_sides ||
      suits_batch(a))
    return false;
  const std::string name = "cusolverDn" + letters_of(a.type, from) + "gesv";
  Function size_of(Library::cusolver, name + "_bufferSize");
  Function gesv(Library::cusolver, name);

  const int n = narrow(a.rows);
  const Matrices x = allocate_matrices(*this, b.type, b.count, b.rows, b.columns);
  void* pivots = allocate(n * sizeof(int));
  std::size_t bytes = 0;
  size_of(solver(), n, narrow(b.columns), a.data, n, pivots, b.data, n, x.data, n, Handle{},
          &bytes);
  void* work = allocate(bytes);
  int* status = unread_status();
  for (Index i = 0; i < a.count; ++i) {
    int iterations = 0;
    clear(status, sizeof(int));
    gesv(solver(), n, narrow(b.columns), a.matrix(i), n, pivots, b.matrix(i), n, x.matrix(i), n,
         work, bytes, &iterations, status);
    // It reports success for some singular matrices.
    linalg::run(*this, x.part(i, 1),
                linalg::Require{x.part(i, 1), status, linalg::Require::finite});
    int failure = 0;
    read(&failure, status, sizeof(failure));
    if (iterations < 0 || failure != 0) return false;
  }
  linalg::copy(*this, b, x);
  return true;
}

void GpuEngine::factor_cholesky(const Matrices& a, bool is_lower, int* status) {
  static Functions batched(Library::cusolver, "potrfBatched");
  static Function size_of(Library::cusolver, "cusolverDnXpotrf_bufferSize");
  static Function potrf(Library::cusolver, "cusolverDnXpotrf");
  const int triangle = triangle_code(is_lower);
  if (suits_batch(a)) {
    void** addresses = addresses_of(a);
    in_parts(a.count, most_in_batch, [&](Index first, Index size) {
      batched[a.type](solver(), triangle, narrow(a.rows), addresses + first, narrow(a.leading()),
                      status + first, narrow(size));
    });
    return;
  }
  const int type = code_of(a.type);
  Workspace work;
  size_of(solver(), default_settings, triangle, a.rows, type, a.data, a.leading(), type,
          &work.device_bytes, &work.host_bytes);
  reserve(work);
  for (Index i = 0; i < a.count; ++i) {
    potrf(solver(), default_settings, triangle, a.rows, type, a.matrix(i), a.leading(), type,
          work.device, work.device_bytes, work.host, work.host_bytes, status + i);
  }
}

void GpuEngine::solve_triangular(const Matrices& a, linalg::Triangular how, bool from_right,
                                 const Matrices& b) {
  static Functions batched(Library::cublas, "trsmBatched");
  static Functions trsm(Library::cublas, "trsm_v2");
  static Functions trsv(Library::cublas, "trsv_v2");
  const int side = from_right ? 1 : 0;
  const int triangle = triangle_code(how.is_lower);
  const int diagonal = how.has_unit_diagonal ? 1 : 0;
  const Constant one(a.type, 1);
  if (suits_batch(a) && b.columns <= most_in_batch) {
    void** matrices = addresses_of(a);
    void** sides = addresses_of(b);
    in_parts(b.count, most_in_batch, [&](Index first, Index size) {
      batched[a.type](blas(), side, triangle, code_of(how.form), diagonal, narrow(b.rows),
                      narrow(b.columns), &one, matrices + first, narrow(a.leading()), sides + first,
                      narrow(b.leading()), narrow(size));
    });
    return;
  }
  for (Index i = 0; i < b.count; ++i) {
    if (b.columns == 1 && !from_right) {
      trsv[a.type](blas(), triangle, code_of(how.form), diagonal, narrow(b.rows), a.matrix(i),
                   narrow(a.leading()), b.matrix(i), 1);
    } else {
      trsm[a.type](blas(), side, triangle, code_of(how.form), diagonal, narrow(b.rows),
                   narrow(b.columns), &one, a.matrix(i), narrow(a.leading()), b.matrix(i),
                   narrow(b.leading()));
    }
  }
}

void GpuEngine::multiply(const Matrices& a, Form a_form, const Matrices& b, Form b_form,
                         const Matrices& product) {
  static Functions gemm(Library::cublas, "gemmStridedBatched");
  const Constant one(a.type, 1);
  const Constant zero(a.type, 0);
  const int inner = narrow(a_form == Form::plain ? a.columns : a.rows);
  in_parts(product.count, most_in_batch, [&](Index first, Index size) {
    gemm[a.type](blas(), code_of(a_form), code_of(b_form), narrow(product.rows),
                 narrow(product.columns), inner, &one, a.matrix(first), narrow(a.leading()), a.step,
                 b.matrix(first), narrow(b.leading()), b.step, &zero, product.matrix(first),
                 narrow(product.leading()), product.step, narrow(size));
  });
}

void GpuEngine::factor_qr(const Matrices& a, const Matrices& tau) {
  static Function size_of(Library::cusolver, "cusolverDnXgeqrf_bufferSize");
  static Function geqrf(Library::cusolver, "cusolverDnXgeqrf");
  const int type = code_of(a.type);
  Workspace work;
  size_of(solver(), default_settings, a.rows, a.columns, type, a.data, a.leading(), type, tau.data,
          type, &work.device_bytes, &work.host_bytes);
  reserve(work);
  int* status = unread_status();
  for (Index i = 0; i < a.count; ++i) {
    geqrf(solver(), default_settings, a.rows, a.columns, type, a.matrix(i), a.leading(), type,
          tau.matrix(i), type, work.device, work.device_bytes, work.host, work.host_bytes, status);
  }
  release(work.device);
}

void GpuEngine::form_q(const Matrices& q, const Matrices& tau) {
  static Functions size_of(Library::cusolver, "orgqr_bufferSize", "ungqr_bufferSize");
  static Functions orgqr(Library::cusolver, "orgqr", "ungqr");
  const int rows = narrow(q.rows);
  const int columns = narrow(q.columns);
  int size = 0;
  size_of[q.type](solver(), rows, columns, narrow(tau.rows), q.data, rows, tau.data, &size);
  void* work = allocate_matrices(*this, q.type, 1, size, 1).data;
  int* status = unread_status();
  for (Index i = 0; i < q.count; ++i) {
    orgqr[q.type](solver(), rows, columns, narrow(tau.rows), q.matrix(i), rows, tau.matrix(i), work,
                  size, status);
  }
}

}  // namespace viewbridge::cuda
