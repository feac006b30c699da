// The text of a guard's kernels. Their structs mirror those of walk.hpp and gpu_passes.cpp.
#pragma once

namespace viewbridge::emulator {

inline constexpr const char* guard_kernels = R"(
typedef long long Index;
struct Position { Index at, other, row, in_row; };
struct Loop { Index count; Position step; };
struct Field {
  void* data;
  const void* other;
  const double* table;  // null where `low` and `high` hold for every element
  double low, high;
  Index pieces;
  unsigned short kind, size;
  unsigned char first_loop, depth, was_marked, allows_nan;
  unsigned flat_count, magic, shift;  // for `scan_matrix`, or 0
};
struct Job {
  int* failed;              // one for each field, in pinned memory
  unsigned char* bad_rows;  // or null
  Field fields[FIELDS];
  Loop loops[LOOPS];
};

#if __CUDA_ARCH__ >= 700
#define IN_PLACE __grid_constant__
#else
#define IN_PLACE
#endif

#ifdef __CUDA_ARCH__
__device__ __forceinline__ float widen_half(unsigned short bits) {
  float widened;
  asm("cvt.f32.f16 %0, %1;" : "=f"(widened) : "h"(bits));
  return widened;
}
__device__ __forceinline__ bool reports(bool has_failed) { return __any_sync(~0U, has_failed) && threadIdx.x % 32 == 0; }
#else
// No thread talks to another here, so a "warp" of 32 suits a device of any width.
__device__ __forceinline__ bool reports(bool has_failed) { return has_failed; }
__device__ __forceinline__ float widen_half(unsigned short bits) { return __builtin_bit_cast(_Float16, bits); }
#define __uint_as_float(bits) __builtin_bit_cast(float, bits)
#define __longlong_as_double(bits) __builtin_bit_cast(double, Index(bits))
#define isfinite __builtin_isfinite
#define min __builtin_elementwise_min
#endif

constexpr int piece_length = 32 * TURNS;
enum Kind { INT = 0, FLOAT = 2, BFLOAT = 4 };

__device__ __forceinline__ Position moved(Position from, const Position& step, Index turns) {
  return {from.at + turns * step.at, from.other + turns * step.other, from.row + turns * step.row,
          from.in_row + turns * step.in_row};
}

// A warp takes a piece of the innermost loop, so it divides once for many elements. It calls
// `visit(start, step, left)` with each lane's first position, and the elements left from there on.
template <class Visit>
__device__ __forceinline__ void for_each_piece(const Job& job, const Field& field, Visit visit) {
  const Loop inner = job.loops[field.first_loop];
  const Index across = (inner.count + piece_length - 1) / piece_length;
  const Index warps = Index(gridDim.x) * WARPS;
  for (Index piece = Index(blockIdx.x) * WARPS + threadIdx.x / 32; piece < field.pieces; piece += warps) {
    Index rest = field.depth == 1 ? 0 : across == 1 ? piece : piece / across;
    const Index skipped = (piece - rest * across) * piece_length + threadIdx.x % 32;
    Position start = moved({}, inner.step, skipped);
    for (int level = 1; level < field.depth; ++level) {
      const Loop loop = job.loops[field.first_loop + level];
      const Index outer = level + 1 < field.depth ? rest / loop.count : 0;
      start = moved(start, loop.step, rest - outer * loop.count);
      rest = outer;
    }
    visit(start, inner.step, inner.count - skipped);
  }
}

__device__ __noinline__ double read_any(const void* data, Index at, int kind, int size, bool was_marked) {
  if (kind == FLOAT && size == 8) return static_cast<const double*>(data)[at];
  if (kind == FLOAT && size == 4) return static_cast<const float*>(data)[at];
  const unsigned long long bits = size == 8   ? static_cast<const unsigned long long*>(data)[at]
                                  : size == 4 ? static_cast<const unsigned*>(data)[at]
                                  : size == 2 ? static_cast<const unsigned short*>(data)[at]
                                              : static_cast<const unsigned char*>(data)[at];
  if (kind == BFLOAT) return __uint_as_float(unsigned(bits) << 16);
  if (kind == FLOAT) return widen_half((unsigned short)bits);
  const int spare = 64 - 8 * size;
  if (was_marked && bits == 0xA5A5A5A5A5A5A5A5ULL >> spare) return __longlong_as_double(-1);
  return kind == INT ? double(Index(bits << spare) >> spare) : double(bits);
}

__device__ __forceinline__ bool is_within(const Field& field, double value, Index in_row) {
  if (field.table == nullptr) return value >= field.low && value <= field.high;
  return value >= field.table[2 * in_row] && value <= field.table[2 * in_row + 1];
}

// With all of a lane's loads in flight together.
template <class Real>
__device__ __forceinline__ bool are_within(const Field& field, const Position& start,
                                           const Position& step, Index left) {
  const Real* const first = static_cast<const Real*>(field.data) + start.at;
  Real values[TURNS];
#pragma unroll
  for (int turn = 0; turn < TURNS; ++turn) values[turn] = 32 * turn < left ? first[32 * turn * step.at] : 0;
  bool are_good = true;
#pragma unroll
  for (int turn = 0; turn < TURNS; ++turn) {
    if (32 * turn < left) are_good &= is_within(field, values[turn], start.in_row + 32 * turn * step.in_row);
  }
  return are_good;
}

// Gives whether the element is bad, and then notes its row.
__device__ __forceinline__ bool examine(const Job& job, const Field& field, const Position& here) {
  const double value = read_any(field.data, here.at, field.kind, field.size, field.was_marked);
  if (is_within(field, value, here.in_row)) return false;
  if (!isfinite(value) && (field.allows_nan || (field.other != nullptr &&
      !isfinite(read_any(field.other, here.other, field.kind, field.size, false))))) return false;
  if (job.bad_rows != nullptr) job.bad_rows[here.row] = 1;
  return true;
}

__device__ __forceinline__ bool scan_pieces(const Job& job, const Field& field) {
  bool has_failed = false;
  for_each_piece(job, field, [&](const Position& start, const Position& step, Index left) {
    if (field.kind == FLOAT && field.size == 8 && are_within<double>(field, start, step, left)) return;
    if (field.kind == FLOAT && field.size == 4 && are_within<float>(field, start, step, left)) return;
#pragma unroll 1
    for (int turn = 0; turn < piece_length && turn < left; turn += 32)
      has_failed |= examine(job, field, moved(start, step, turn));
  });
  return has_failed;
}

// A vector or a padded matrix, with no idle lane however short its lines are, and no division.
template <class Real>
__device__ __forceinline__ bool scan_matrix(const Job& job, const Field& field) {
  constexpr unsigned block = 32 * WARPS;
  const Loop& inner = job.loops[field.first_loop];
  const Loop& outer = job.loops[field.first_loop + field.depth - 1];
  const Real* const data = static_cast<const Real*>(field.data);
  const unsigned width = inner.count, total = field.flat_count, magic = field.magic;
  const int shift = field.shift;
  const Index gap = outer.step.at - width;
  const double low = field.low, high = field.high;
  const auto line_of = [&](unsigned at) { return unsigned((unsigned long long)at * magic >> shift); };
  bool has_failed = false;
  for (unsigned first = blockIdx.x * block * TURNS + threadIdx.x; first < total; first += gridDim.x * block * TURNS) {
    Real values[TURNS];
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) {
      const unsigned at = min(first + turn * block, total - 1);
      values[turn] = data[at + line_of(at) * gap];
    }
    bool are_good = true;
#pragma unroll
    for (int turn = 0; turn < TURNS; ++turn) are_good &= values[turn] >= low && values[turn] <= high;
    if (are_good) continue;
#pragma unroll 1
    for (unsigned at = first; at < min(first + TURNS * block, total); at += block) {
      const unsigned line = line_of(at);
      has_failed |= examine(job, field, moved(moved({}, outer.step, line), inner.step, at - line * width));
    }
  }
  return has_failed;
}

extern "C" __global__ void __launch_bounds__(32 * WARPS, 4) viewbridge_scan(const IN_PLACE Job job) {
  const Field& field = job.fields[blockIdx.y];
  const bool has_failed = field.flat_count == 0 ? scan_pieces(job, field)
                          : field.size == 8     ? scan_matrix<double>(job, field)
                                                : scan_matrix<float>(job, field);
  if (reports(has_failed)) job.failed[blockIdx.y] = 1;
}

template <class Word>
__device__ __forceinline__ void copy_word(const Field& field, const Position& here) {
  static_cast<Word*>(field.data)[here.at] = static_cast<const Word*>(field.other)[here.other];
}

extern "C" __global__ void __launch_bounds__(32 * WARPS) viewbridge_merge(const IN_PLACE Job job) {
  const Field& field = job.fields[blockIdx.y];
  for_each_piece(job, field, [&](const Position& start, const Position& step, Index left) {
    for (int turn = 0; turn < piece_length && turn < left; turn += 32) {
      const Position here = moved(start, step, turn);
      if (job.bad_rows[here.row] != 0) continue;
      if (field.size == 8) copy_word<Index>(field, here);
      if (field.size == 4) copy_word<int>(field, here);
      if (field.size == 2) copy_word<short>(field, here);
      if (field.size == 1) copy_word<char>(field, here);
    }
  });
}
)";

}  // namespace viewbridge::emulator
