#include "cuda/linalg/fused.hpp"

#include <climits>
#include <map>
#include <tuple>

#include "array/errors.hpp"
#include "cuda/linalg/engine.hpp"

namespace viewbridge::cuda {
namespace {

using linalg::Kernel;
using linalg::Problem;

/// The text of the kernels and of their team, which the build puts here.
constexpr const char* kernels =
#include "fused_kernels.inc"
    ;

/// The fastest on an H100. A larger team spends more on its shuffles, or on repeating the same
/// arithmetic, and a smaller one runs out of registers or of shared memory.
int team_size_for(Problem problem, bool is_double) {
  const int n = std::max(problem.rows, problem.columns);
  switch (problem.kernel) {
    case Kernel::tridiagonal:
      return 1;
    case Kernel::inv:
      if (is_double && n > 16) return 32;
      [[fallthrough]];
    case Kernel::solve_one:
    case Kernel::solve:
    case Kernel::det:
    case Kernel::lu_factor:
      return n <= 6 ? 1 : n <= 8 ? 2 : n <= 12 ? 4 : n <= 24 ? 8 : 32;
    case Kernel::svd:
      if (is_double && n <= 8) return 1;
      [[fallthrough]];
    case Kernel::qr:
      return n <= 4 ? 1 : n <= 12 ? 4 : n <= 24 ? 8 : is_double ? 32 : 16;
    case Kernel::eigh:
      return n <= 4 ? 1 : n <= 16 ? 4 : n <= 24 ? 8 : 16;
    default:
      return n <= 4 ? 1 : n <= 8 ? 4 : n <= 16 ? 8 : 16;
  }
}

struct Compiled {
  Handle function;
  unsigned block_size;
  linalg::Index teams_in_block;
};

const Compiled& compiled_for(std::int32_t device, Problem problem, linalg::Type type) {
  static auto& known =
      *new std::map<std::tuple<std::int32_t, linalg::Type, Kernel, int, int, int>, Compiled>;
  const std::tuple key{device,          type,           problem.kernel, problem.rows,
                       problem.columns, problem.vectors};
  if (const auto found = known.find(key); found != known.end()) return found->second;
  const FusedPlan plan(problem, type);
  const Compiled made{function_in(compile(device, plan.source), "viewbridge_fused"),
                      static_cast<unsigned>(plan.block_size), plan.block_size / plan.team_size};
  return known.emplace(key, made).first->second;
}

}  // namespace

FusedPlan::FusedPlan(Problem problem, linalg::Type type) {
  const int element_bytes = dtype_of(type).itemsize;
  team_size = team_size_for(problem, element_bytes == 8);
  team_step = (((linalg::Room(problem, true).total + team_size - 1) / team_size) | 1) * team_size;
  // Several blocks to a multiprocessor, so that some compute while the others wait for memory.
  constexpr int most_shared_bytes = 36 << 10;
  block_size = 128;
  while (block_size > 32 && block_size / team_size * team_step * element_bytes > most_shared_bytes)
    block_size /= 2;
  // Left alone, the compiler takes every register for an elimination, and few warps fit.
  const int bytes_in_thread =
      (problem.rows + team_size - 1) / team_size * problem.rows * element_bytes;
  const bool fits_in_half = problem.kernel <= Kernel::lu_factor && bytes_in_thread <= 288;
  const bool is_lean = problem.kernel == Kernel::solve_one && team_size >= 8;
  const int least_blocks = fits_in_half ? (is_lean ? 640 : 512) / block_size : 1;

  const auto define = [](const char* name, const std::string& value) {
    return std::string("-DVIEWBRIDGE_") + name + "=" + value;
  };
  using std::to_string;
  source = {
      kernels,
      {"--std=c++17", "--device-as-default-execution-space", define("BUILD", "warp"),
       define("REAL", element_bytes == 4 ? "float" : "double"),
       define("KERNEL", to_string(static_cast<int>(problem.kernel))),
       define("ROWS", to_string(problem.rows)), define("COLUMNS", to_string(problem.columns)),
       define("VECTORS", to_string(problem.vectors)), define("TEAM_SIZE", to_string(team_size)),
       define("TEAM_STEP", to_string(team_step)), define("LEAST_BLOCKS", to_string(least_blocks)),
       define("BLOCK_SIZE", to_string(block_size))}};
}

bool GpuEngine::prefers_fused(Problem problem, linalg::Type /*type*/, Index count) const {
  // Most win from one matrix on, but by 50 microseconds a call, and compiling takes a second.
  return count >= (problem.kernel == Kernel::eigh && problem.rows > 24 ? 128 : 8);
}

linalg::Index GpuEngine::run_fused(Problem problem, linalg::Type type, const linalg::Job& job,
                                   bool reports) {
  const Compiled& kernel = compiled_for(device_, problem, type);
  const Index blocks = (job.inputs[0].count + kernel.teams_in_block - 1) / kernel.teams_in_block;
  if (blocks > INT_MAX) throw core::Refusal("expected fewer than 2**31 matrices. Split the batch.");
  Station::Alarm alarm = reports ? station_.alarm() : Station::Alarm{};
  std::array<void*, 3> parameters{const_cast<linalg::Job*>(&job), static_cast<void*>(&alarm.key),
                                  static_cast<void*>(&alarm.is_raised)};
  call(driver().launch, kernel.function, static_cast<unsigned>(blocks), 1U, 1U, kernel.block_size,
       1U, 1U, 0U, stream_, parameters.data(), nullptr);
  Index key = linalg::no_failure;
  if (!reports) return key;
  wait();
  if (*alarm.is_raised == 0) return key;
  read(&key, alarm.key, sizeof(key));
  station_.reset_alarm();
  return key;
}

}  // namespace viewbridge::cuda
