// The GPU's eigenvalues and singular values.
#include "linalg/cuda/engine.hpp"
#include "linalg/run_program.hpp"
#include "linalg/spectral_programs.hpp"

namespace viewbridge::cuda {
namespace {

using linalg::Matrices;

constexpr int values_only = 0;
constexpr int with_vectors = 1;

void* matrix_or_null(const Matrices& a, linalg::Index index) {
  return a.data != nullptr ? a.matrix(index) : nullptr;
}

Function& syev_batched() {
  static Function function(Library::cusolver, "cusolverDnXsyevBatched");
  return function;
}

}  // namespace

void GpuEngine::eigh(const Matrices& a, const Matrices& values, bool wants_vectors, int* status) {
  static Function size_of(Library::cusolver, "cusolverDnXsyevd_bufferSize");
  static Function syevd(Library::cusolver, "cusolverDnXsyevd");
  const int job = wants_vectors ? with_vectors : values_only;
  constexpr Index syevd_waits_up_to = 32;
  const bool prefers_batch =
      suits_batch(a) || a.rows <= syevd_waits_up_to || station_.is_captured();
  if (prefers_batch && syev_batched().exists()) {
    eigh_batched(a, values, job, status);
    return;
  }
  station_.require_no_capture();
  const int type = code_of(a.type);
  const int real = code_of(values.type);
  const int triangle = triangle_code(true);
  Workspace work;
  size_of(solver(), default_settings, job, triangle, a.rows, type, a.data, a.leading(), real,
          values.data, type, &work.device_bytes, &work.host_bytes);
  reserve(work);
  for (Index i = 0; i < a.count; ++i) {
    syevd(solver(), default_settings, job, triangle, a.rows, type, a.matrix(i), a.leading(), real,
          values.matrix(i), type, work.device, work.device_bytes, work.host, work.host_bytes,
          status + i);
  }
}

void GpuEngine::eigh_batched(const Matrices& a, const Matrices& values, int job, int* status) {
  static Function size_of(Library::cusolver, "cusolverDnXsyevBatched_bufferSize");
  const int type = code_of(a.type);
  const int real = code_of(values.type);
  const int triangle = triangle_code(false);  // some versions misread a lower one in complex64

  // Its workspace is large, and it counts that in 32 bits.
  constexpr std::size_t most_bytes = std::size_t{1} << 29U;
  Index part = std::min(a.count, most_in_batch);
  Workspace work;
  while ((size_of.status_of(solver(), default_settings, job, triangle, a.rows, type, a.data,
                            a.leading(), real, values.data, type, &work.device_bytes,
                            &work.host_bytes, part) != 0 ||
          work.device_bytes > most_bytes) &&
         part > 1) {
    part /= 2;
  }
  reserve(work);
  in_parts(a.count, part, [&](Index first, Index size) {
    syev_batched()(solver(), default_settings, job, triangle, a.rows, type, a.matrix(first),
                   a.leading(), real, values.matrix(first), type, work.device, work.device_bytes,
                   work.host, work.host_bytes, status + first, size);
  });
}

void GpuEngine::eig(const Matrices& a, const Matrices& values, const Matrices& vectors,
                    int* status) {
  static Function size_of(Library::cusolver, "cusolverDnXgeev_bufferSize");
  static Function geev(Library::cusolver, "cusolverDnXgeev");
  station_.require_no_capture();
  const int job = vectors.data != nullptr ? with_vectors : values_only;
  const int type = code_of(a.type);
  const Index n = a.rows;
  const auto call_on = [&](Function& function, Index i, auto... rest) {
    function(solver(), default_settings, values_only, job, n, type, a.matrix(i), n, type,
             values.matrix(i), type, Handle{}, n, type, matrix_or_null(vectors, i), n, type,
             rest...);
  };
  Workspace work;
  call_on(size_of, 0, &work.device_bytes, &work.host_bytes);
  reserve(work);
  for (Index i = 0; i < a.count; ++i) {
    call_on(geev, i, work.device, work.device_bytes, work.host, work.host_bytes, status + i);
  }
}

bool GpuEngine::try_quick_svd(const Matrices& a, const Matrices& values, const Matrices& u,
                              const Matrices& vh) {
  station_.require_no_capture();
  constexpr Index largest_in_batch = 32;
  // Jacobi's method gains nothing by leaving out the vectors, and counts its workspace in 32 bits.
  const Index largest = u.data != nullptr ? 16384 : 1024;
  const Index side = std::max(a.rows, a.columns);
  if (side > largest) return false;

  std::vector<int> failures(a.count);
  const std::size_t bytes = failures.size() * sizeof(int);
  auto* status = static_cast<int*>(allocate(bytes));
  clear(status, bytes);
  side <= largest_in_batch ? svd_batched(a, values, u, vh, status)
                           : svd_jacobi(a, values, u, vh, status);
  read(failures.data(), status, bytes);
  return std::count(failures.begin(), failures.end(), 0) == a.count;
}

void GpuEngine::svd(const Matrices& a, const Matrices& values, const Matrices& u,
                    const Matrices& vh, int* status) {
  if (a.rows >= a.columns) {
    svd_tall(a, values, u, vh, status);
    return;
  }
  const auto room_for_adjoint = [&](const Matrices& of) {
    return of.data != nullptr ? allocate_matrices(*this, a.type, a.count, of.columns, of.rows) : of;
  };
  const Matrices tall = room_for_adjoint(a);
  const Matrices v = room_for_adjoint(vh);
  const Matrices uh = room_for_adjoint(u);
  copy_adjoint(*this, tall, a);
  svd_tall(tall, values, v, uh, status);
  copy_adjoint(*this, u, uh);
  copy_adjoint(*this, vh, v);
}

void GpuEngine::svd_tall(const Matrices& a, const Matrices& values, const Matrices& u,
                         const Matrices& vh, int* status) {
  static Function size_of(Library::cusolver, "cusolverDnXgesvd_bufferSize");
  static Function gesvd(Library::cusolver, "cusolverDnXgesvd");
  station_.require_no_capture();
  const signed char job = u.data == nullptr ? 'N' : u.columns == a.rows ? 'A' : 'S';
  const int type = code_of(a.type);
  const auto call_on = [&](Function& function, Index i, auto... rest) {
    function(solver(), default_settings, job, job, a.rows, a.columns, type, a.matrix(i), a.rows,
             code_of(values.type), values.matrix(i), type, matrix_or_null(u, i), a.rows, type,
             matrix_or_null(vh, i), a.columns, type, rest...);
  };
  Workspace work;
  call_on(size_of, 0, &work.device_bytes, &work.host_bytes);
  reserve(work);
  for (Index i = 0; i < a.count; ++i) {
    call_on(gesvd, i, work.device, work.device_bytes, work.host, work.host_bytes, status + i);
  }
  release(work.device);
}

void GpuEngine::svd_jacobi(const Matrices& a, const Matrices& values, const Matrices& u,
                           const Matrices& vh, int* status) {
  static Functions size_of(Library::cusolver, "gesvdj_bufferSize");
  static Functions gesvdj(Library::cusolver, "gesvdj");
  const int job = u.data != nullptr ? with_vectors : values_only;
  const int is_thin = u.columns == a.rows && vh.rows == a.columns ? 0 : 1;
  const int m = narrow(a.rows);
  const int n = narrow(a.columns);
  // It writes V, which goes where its adjoint will be, and it wants that room even for values
  // alone.
  const Matrices left =
      job == with_vectors ? u : allocate_matrices(*this, a.type, 1, m, values.rows);
  const Matrices v = job == with_vectors
                         ? Matrices{{vh.data, a.count, n, vh.rows, vh.step, 1, n}, a.type}
                         : allocate_matrices(*this, a.type, 1, n, values.rows);
  const auto call_on = [&](Function& function, Index i, auto... rest) {
    const Index place = job == with_vectors ? i : 0;
    function(solver(), job, is_thin, m, n, a.matrix(i), m, values.matrix(i), left.matrix(place), m,
             v.matrix(place), n, rest..., station_.jacobi_settings());
  };
  int size = 0;
  call_on(size_of[a.type], 0, &size);
  void* work = allocate_matrices(*this, a.type, 1, size, 1).data;
  for (Index i = 0; i < a.count; ++i) call_on(gesvdj[a.type], i, work, size, status + i);
  release(work);
  if (job == values_only) return;
  const Matrices adjoint = allocate_matrices(*this, a.type, a.count, vh.rows, n);
  copy_adjoint(*this, adjoint, v);
  linalg::copy(*this, vh, adjoint);
  release(adjoint.data);
}

void GpuEngine::svd_batched(const Matrices& a, const Matrices& values, const Matrices& u,
                            const Matrices& vh, int* status) {
  static Functions size_of(Library::cusolver, "gesvdjBatched_bufferSize");
  static Functions gesvdj(Library::cusolver, "gesvdjBatched");
  const int m = narrow(a.rows);
  const int n = narrow(a.columns);
  const Index part = std::min(a.count, most_in_batch);
  // It gives both in full, and V in place of its adjoint.
  const Matrices left = allocate_matrices(*this, a.type, part, m, m);
  const Matrices right = allocate_matrices(*this, a.type, part, n, n);
  const Matrices given = allocate_matrices(*this, a.type, part, m, n);
  int size = 0;
  size_of[a.type](solver(), with_vectors, m, n, a.data, m, values.data, left.data, m, right.data, n,
                  &size, station_.jacobi_settings(), narrow(part));
  void* work = allocate_matrices(*this, a.type, 1, size, 1).data;
  in_parts(a.count, part, [&](Index first, Index count) {
    const Matrices spent = a.part(first, count);
    linalg::copy(*this, given.part(0, count), spent);
    gesvdj[a.type](solver(), with_vectors, m, n, spent.data, m, values.matrix(first), left.data, m,
                   right.data, n, work, size, status + first, station_.jacobi_settings(),
                   narrow(count));
    // Its status stays zero even where it has run out of sweeps.
    multiply(given, Form::plain, right, Form::plain, spent);
    const double tolerance = 30 * std::max(m, n) * epsilon_of(a.type);
    linalg::run(*this, spent,
                linalg::RequireSingularPairs{spent, left, values.part(first, count), tolerance,
                                             status + first});
    if (u.data == nullptr) return;
    linalg::copy(*this, u.part(first, count), left.part(0, count).corner(m, u.columns));
    copy_adjoint(*this, vh.part(first, count), right.part(0, count).corner(n, vh.rows));
  });
}

}  // namespace viewbridge::cuda
