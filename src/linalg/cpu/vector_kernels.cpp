// One build of the fused kernels for a CPU.
#include "linalg/cpu/vector_builds.hpp"
#include "linalg/fused/kernels.hpp"

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {
namespace {

/// With an `order`, the compiler knows the size and unrolls the loops.
template <Kernel kernel, int order>
[[gnu::flatten, gnu::noinline]] Index run_groups(const cpu::Task& task, Index first, Index end,
                                                 Value* memory) {
  const Job job = *task.job;
  constexpr Problem fixed{kernel, order, order, 0};
  constexpr Room fixed_room(fixed, false);
  const Problem problem = order != 0 ? fixed : task.problem;
  const Room room = order != 0 ? fixed_room : task.room;
  Index key = no_failure;
  for (; first < end; first += lanes) {
    const Group group{first, end - first < lanes ? static_cast<int>(end - first) : lanes};
    const Team team{problem.rows, problem.columns, problem.vectors, room,
                    memory,       group,           order != 0};
    const Verdict verdict = perform<kernel>(team, job);
    if (key != no_failure || !any(verdict.has_failed())) continue;
    int lane = 0;
    while (verdict.cause[lane] < 0) ++lane;
    key = ((first + lane) * keys_per_matrix) + static_cast<Index>(verdict.cause[lane]);
  }
  return key;
}

/// Only for the commonest order is the time in the loops' own steps worth more code.
template <Kernel kernel>
Index run_any_size(const cpu::Task& task, Index first, Index end, Value* memory) {
  const bool is_three = task.problem.rows == 3;
  return (is_three ? run_groups<kernel, 3> : run_groups<kernel, 0>)(task, first, end, memory);
}

using Entry = Index (*)(const cpu::Task&, Index, Index, Value*);
constexpr Entry entries[]{run_any_size<Kernel::solve_one>,  run_groups<Kernel::solve, 0>,
                          run_any_size<Kernel::inv>,        run_groups<Kernel::det, 0>,
                          run_groups<Kernel::lu_factor, 0>, run_groups<Kernel::lu_solve, 0>,
                          run_any_size<Kernel::cholesky>,   run_groups<Kernel::cho_solve, 0>,
                          run_groups<Kernel::qr, 0>,        run_groups<Kernel::eigh, 0>,
                          run_groups<Kernel::svd, 0>,       run_groups<Kernel::tridiagonal, 0>};

}  // namespace
}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD

namespace viewbridge::linalg::cpu {

template <>
Index run_vectors<VIEWBRIDGE_REAL, VIEWBRIDGE_VECTOR_BYTES>(const Task& task, Index first,
                                                            Index end, void* memory) {
  const auto entry = VIEWBRIDGE_BUILD::entries[static_cast<int>(task.problem.kernel)];
  return entry(task, first, end, static_cast<VIEWBRIDGE_BUILD::Value*>(memory));
}

}  // namespace viewbridge::linalg::cpu
