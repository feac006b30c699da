// Shares a batch among the threads and their vector lanes.
#include <atomic>
#include <cfenv>
#include <climits>
#include <cstdlib>
#include <memory>
#include <new>

#include "array/vector_width.hpp"
#include "linalg/cpu/engine.hpp"
#include "linalg/cpu/threads.hpp"
#include "linalg/cpu/vector_builds.hpp"
#include "linalg/run_program.hpp"

namespace viewbridge::linalg::cpu {
namespace {

template <class Real>
auto build_for([[maybe_unused]] int bytes) {
#ifdef __x86_64__
  if (bytes == 64) return &run_vectors<Real, 64>;
  if (bytes == 32) return &run_vectors<Real, 32>;
#endif
  return &run_vectors<Real, 16>;
}

/// Roughly, the instructions for one group of matrices.
Index cost_of(Problem problem, const Job& job) {
  if (problem.kernel == Kernel::tridiagonal) return 60 * job.results[0].columns;
  const Index area = Index{problem.rows} * problem.columns;
  const Index passes = problem.columns + std::max<Index>(job.inputs[1].columns, 1);
  return 200 + (area * (passes + 10) * (problem.kernel >= Kernel::eigh ? 10 : 1));
}

/// The caller's rounding, without its traps: every lane takes every step, so even a good matrix
/// may divide by zero.
class WithoutTraps {
 public:
  explicit WithoutTraps(const std::fenv_t& callers) {
    std::fegetenv(&saved_);
    std::fesetenv(&callers);
    std::fenv_t unused;
    std::feholdexcept(&unused);
  }
  ~WithoutTraps() { std::fesetenv(&saved_); }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;

 private:
  std::fenv_t saved_;
};

}  // namespace

bool HostEngine::prefers_fused(Problem /*problem*/, Type type, Index count) const {
  // At every order, the kernels draw level with LAPACK when about half of the lanes are in use.
  return count >= std::max(core::vector_bytes() / dtype_of(type).itemsize, 4);
}

Index HostEngine::run_fused(Problem problem, Type type, const Job& job, bool /*reports*/) {
  const int bytes = core::vector_bytes();
  const auto run_part = is_single(type) ? build_for<float>(bytes) : build_for<double>(bytes);
  const Task task{&job, problem, Room(problem, false)};
  const Index count = job.inputs[0].count;
  const Index lanes = bytes / dtype_of(type).itemsize;
  const Index cost = cost_of(problem, job);
  constexpr Index cost_of_part = 1 << 15;
  constexpr Index parts_worth_a_thread = 4;
  const Index part = lanes * std::max<Index>(cost_of_part / cost, 1);
  const Index total_cost = ((count + lanes - 1) / lanes) * std::min<Index>(cost, INT_MAX);
  const Crew crew(
      std::min(total_cost / (cost_of_part * parts_worth_a_thread), (count + part - 1) / part));

  std::fenv_t environment;
  std::fegetenv(&environment);
  std::atomic<Index> next = 0;
  std::atomic<Index> first_failure = no_failure;
  const auto work = [&] {
    const std::unique_ptr<void, decltype(&std::free)> memory(
        std::aligned_alloc(bytes, static_cast<std::size_t>(task.room.total) * bytes), &std::free);
    const WithoutTraps quiet(environment);
    while (memory) {
      // Long runs first, so that two threads seldom fault on one page, and short ones at the end.
      const Index length = part * std::max<Index>((count - next) / (part * 2 * crew.size()), 1);
      const Index first = next.fetch_add(length);
      if (first >= count) return;
      const Index key = run_part(task, first, std::min(first + length, count), memory.get());
      Index least = first_failure;
      while (key < least && !first_failure.compare_exchange_weak(least, key)) continue;
    }
  };
  run_on_host(total_cost, [&] { crew.run(std::ref(work)); });
  if (next < count) throw std::bad_alloc();
  return first_failure;
}

}  // namespace viewbridge::linalg::cpu
