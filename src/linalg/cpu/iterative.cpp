// The host's eigenvalues and singular values.
//
// Divide and conquer is fastest, but for very large matrices its workspace is past what LAPACK can
// count. Those go to the QR iteration.
#include "linalg/cpu/batch_loop.hpp"
#include "linalg/cpu/engine.hpp"
#include "linalg/cpu/lapack.hpp"
#include "linalg/cpu/workspace.hpp"
#include "linalg/thresholds.hpp"

namespace viewbridge::linalg::cpu {
namespace {

bool can_count(double elements) {
  return elements <= static_cast<double>(thresholds.longest_workspace);
}

void* matrix_or(const Matrices& a, Index index, void* otherwise) {
  return a.data != nullptr ? a.matrix(index) : otherwise;
}

}  // namespace

void HostEngine::eigh(const Matrices& a, const Matrices& values, bool wants_vectors, int* status) {
  static Routines syevd("syevd", "heevd");
  static Routines syev("syev", "heev");
  const Index n = a.rows;
  const auto order = static_cast<double>(n);
  const bool divides = !wants_vectors || can_count(2 * (order + 2) * (order + 2));
  const char job = wants_vectors ? 'V' : 'N';
  Workspace work(a.type);
  Workspace reals(values.type);
  Workspace integers(Type::int32);
  const auto solve = [&, call = (divides ? syevd : syev).of(a.type)](Index i) {
    const auto call_with = [&](auto... rest) {
      call(job, 'L', n, a.matrix(i), a.leading(), values.matrix(i), work.data, work.size, rest...,
           status + i);
    };
    if (!divides) {
      is_complex(a.type) ? call_with(reals.data) : call_with();
    } else if (is_complex(a.type)) {
      call_with(reals.data, reals.size, integers.data, integers.size);
    } else {
      call_with(integers.data, integers.size);
    }
  };
  solve(0);
  work.allocate_as_asked(*this);
  divides ? reals.allocate_as_asked(*this) : reals.allocate(*this, 3 * order);
  integers.allocate_as_asked(*this);
  for_each_matrix(a, solve);
}

void HostEngine::eig(const Matrices& a, const Matrices& values, const Matrices& vectors,
                     int* status) {
  static Routines geev("geev");
  const Index n = a.rows;
  const char job = vectors.data != nullptr ? 'V' : 'N';
  Workspace work(a.type);
  Workspace reals(real_type(a.type));
  reals.allocate(*this, 2 * static_cast<double>(n));
  const auto solve = [&, call = geev.of(a.type)](Index i) {
    void* right = matrix_or(vectors, i, reals.data);
    if (is_complex(a.type)) {
      call('N', job, n, a.matrix(i), n, values.matrix(i), reals.data, 1, right, n, work.data,
           work.size, reals.data, status + i);
    } else {
      call('N', job, n, a.matrix(i), n, values.matrix(i), values.moved((i * values.step) + n),
           reals.data, 1, right, n, work.data, work.size, status + i);
    }
  };
  solve(0);
  work.allocate_as_asked(*this);
  for_each_matrix(a, solve);
}

void HostEngine::svd(const Matrices& a, const Matrices& values, const Matrices& u,
                     const Matrices& vh, int* status) {
  static Routines gesdd("gesdd");
  static Routines gesvd("gesvd");
  const auto least = static_cast<double>(values.rows);
  const auto most = static_cast<double>(std::max(a.rows, a.columns));
  const bool is_full = u.columns == a.rows && vh.rows == a.columns;
  const char job = u.data == nullptr ? 'N' : is_full ? 'A' : 'S';
  // zgesdd's documented needs, which it does not report.
  const double real_size = least * std::max((5 * least) + 7, (2 * most) + (2 * least) + 1);
  const bool divides = job == 'N' || can_count(real_size);

  Workspace work(a.type);
  Workspace reals(values.type);
  Workspace integers(Type::int32);
  if (is_complex(a.type)) reals.allocate(*this, divides && job != 'N' ? real_size : 7 * least);
  integers.allocate(*this, 8 * least);
  const auto solve = [&, call = (divides ? gesdd : gesvd).of(a.type)](Index i) {
    const auto call_with = [&](auto... rest) {
      const auto after = [&](auto... jobs) {
        call(jobs..., a.rows, a.columns, a.matrix(i), a.leading(), values.matrix(i),
             matrix_or(u, i, work.data), u.leading(), matrix_or(vh, i, work.data), vh.leading(),
             work.data, work.size, rest..., status + i);
      };
      divides ? after(job) : after(job, job);
    };
    if (is_complex(a.type)) {
      divides ? call_with(reals.data, integers.data) : call_with(reals.data);
    } else {
      divides ? call_with(integers.data) : call_with();
    }
  };
  solve(0);
  work.allocate_as_asked(*this);
  for_each_matrix(a, solve);
}

bool HostEngine::try_least_squares(const Matrices& a, const Matrices& b, const Matrices& values,
                                   double ratio, int* status) {
  static Routines gelsd("gelsd");
  // gelsd takes its own cutoff in place of one outside that range.
  const auto least = static_cast<double>(values.rows);
  if (ratio <= 0 || ratio >= 1 ||
      !can_count(least * (least + (3 * static_cast<double>(b.columns)) + 512))) {
    return false;
  }
  const Constant cutoff(a.type, ratio);
  Workspace work(a.type);
  Workspace reals(values.type);
  Workspace integers(Type::int32);
  const auto solve = [&, call = gelsd.of(a.type)](Index i) {
    const auto call_with = [&](auto... rest) {
      call(a.rows, a.columns, b.columns, a.matrix(i), a.leading(), b.matrix(i), b.leading(),
           values.matrix(i), &cutoff, 0, work.data, work.size, rest..., integers.data, status + i);
    };
    is_complex(a.type) ? call_with(reals.data) : call_with();
  };
  solve(0);
  for (Workspace* space : {&work, &reals, &integers}) space->allocate_as_asked(*this);
  for_each_matrix(b.columns > a.columns ? b : a, solve);
  return true;
}

}  // namespace viewbridge::linalg::cpu
