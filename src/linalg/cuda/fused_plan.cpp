// The teams, blocks and source of the fused kernels.
#include <algorithm>
#include <string>

#include "linalg/cuda/fused.hpp"

namespace viewbridge::cuda {
namespace {

using linalg::Kernel;
using linalg::Problem;
using linalg::Stage;

/// The text of the kernels and of their team, which the build puts here.
constexpr const char* whole_kernels =
#include "fused_kernels.inc"
    ;
constexpr const char* staged_kernels =
#include "staged_kernels.inc"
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
      return n <= 4 ? 1 : 4;
    default:
      return n <= 4 ? 1 : n <= 8 ? 4 : n <= 16 ? 8 : 16;
  }
}

struct Needs {
  int team_size;
  int room;  // for each team, in elements
  int unit;  // the teams of a warp use different banks at an odd multiple of this
  int largest_block;
  int resident_threads = 0;  // that should fit on a multiprocessor, which limits their registers
};

Needs needs_of_whole(Problem problem, int element_bytes) {
  const int size = team_size_for(problem, element_bytes == 8);
  // Left alone, the compiler takes every register for an elimination, and few warps fit.
  const int bytes_in_thread = (problem.rows + size - 1) / size * problem.rows * element_bytes;
  const bool fits_in_half = problem.kernel <= Kernel::lu_factor && bytes_in_thread <= 288;
  const bool is_lean = problem.kernel == Kernel::solve_one && size >= 8;
  const int resident_threads = is_lean ? 640 : 512;
  return {size, linalg::Room(problem, true).total, size, 128, fits_in_half ? resident_threads : 0};
}

/// The teams are the fastest on an H100, as above.
Needs needs_of(Stage stage, Problem problem, int element_bytes) {
  const int rows = problem.rows;
  if (stage == Stage::whole) return needs_of_whole(problem, element_bytes);
  if (stage == Stage::iterate) return {1, 2 * problem.columns, 1, linalg::group_size};
  if (stage == Stage::reduce) {
    const int size = rows <= 16 ? 4 : 16;
    return {size, rows * linalg::reducing_width(problem.columns, size), size, rows <= 16 ? 32 : 64};
  }
  const int size = rows <= 12 ? 4 : rows <= 24 ? 8 : 16;
  const int bytes_in_thread = (rows + size - 1) / size * rows * element_bytes;
  return {size, linalg::HandoverSizes(problem).finishing_room, 16 / element_bytes,
          size == 16 ? 64 : 32, bytes_in_thread <= 256 ? 512 : 0};
}

FusedPlan plan_for(Stage stage, Problem problem, linalg::Type type) {
  const int element_bytes = dtype_of(type).itemsize;
  const Needs needs = needs_of(stage, problem, element_bytes);
  const int team_step = (((needs.room + needs.unit - 1) / needs.unit) | 1) * needs.unit;
  // Several blocks to a multiprocessor, so that some compute while the others wait for memory.
  const int most_shared_bytes = (stage == Stage::whole ? 36 : 40) << 10;
  int block_size = needs.largest_block;
  while (block_size > 32 &&
         block_size / needs.team_size * team_step * element_bytes > most_shared_bytes)
    block_size /= 2;

  const auto define = [](const char* name, auto value) {
    return std::string("-DVIEWBRIDGE_") + name + "=" + std::to_string(static_cast<int>(value));
  };
  Source source{stage == Stage::whole ? whole_kernels : staged_kernels,
                {"--std=c++17", "--device-as-default-execution-space", "-DVIEWBRIDGE_BUILD=warp",
                 element_bytes == 4 ? "-DVIEWBRIDGE_REAL=float" : "-DVIEWBRIDGE_REAL=double",
                 define("KERNEL", problem.kernel), define("ROWS", problem.rows),
                 define("COLUMNS", problem.columns), define("VECTORS", problem.vectors),
                 define("TEAM_SIZE", needs.team_size), define("TEAM_STEP", team_step),
                 define("LEAST_BLOCKS", std::max(needs.resident_threads / block_size, 1)),
                 define("BLOCK_SIZE", block_size)}};
  if (stage != Stage::whole) source.options.push_back(define("STAGE", stage));
  // Which of the last two takes a sweep depends on a matrix's neighbours, so they must round alike.
  if (stage >= Stage::iterate) source.options.emplace_back("--fmad=false");
  return {needs.team_size, block_size, source};
}

}  // namespace

std::vector<FusedPlan> plans_for(Problem problem, linalg::Type type) {
  const bool iterates = problem.kernel == Kernel::eigh || problem.kernel == Kernel::svd;
  if (!iterates || problem.columns < 12) return {plan_for(Stage::whole, problem, type)};
  return {plan_for(Stage::reduce, problem, type), plan_for(Stage::iterate, problem, type),
          plan_for(Stage::finish, problem, type)};
}

}  // namespace viewbridge::cuda
