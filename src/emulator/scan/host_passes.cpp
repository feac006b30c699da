#include "emulator/scan/host_passes.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cfloat>
#include <cmath>
#include <cstring>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/masked_traps.hpp"
#include "array/number.hpp"

namespace viewbridge::emulator {
namespace {

constexpr std::int64_t piece_length = 2048;

void advance(Position& position, const Position& step, std::int64_t turns = 1) {
  position = {position.at + (turns * step.at), position.other + (turns * step.other),
              position.row + (turns * step.row), position.in_row + (turns * step.in_row)};
}

/// Calls `visit(start, turns)` for each piece of the innermost loop, until a thread's gives false.
template <class Visit>
void for_each_piece(const Walk& walk, std::size_t bytes, const Team& team, const Visit& visit) {
  const WalkLoop& inner = walk.loops[0];
  const std::int64_t across = (inner.count + piece_length - 1) / piece_length;
  team.share(walk.piece_count(piece_length), bytes, [&](std::int64_t first, std::int64_t end) {
    const core::MaskedTraps masked;
    for (std::int64_t piece = first; piece < end; ++piece) {
      const std::int64_t skipped = piece % across * piece_length;
      Position start{};
      advance(start, inner.step, skipped);
      std::int64_t rest = piece / across;
      for (int level = 1; level < walk.depth; ++level) {
        advance(start, walk.loops[level].step, rest % walk.loops[level].count);
        rest /= walk.loops[level].count;
      }
      if (!visit(start, std::min(piece_length, inner.count - skipped))) return;
    }
  });
}

/// The common case, as fast as memory delivers it. False may also mean that there are too few.
template <class Real>
bool are_surely_within(const Real* values, std::int64_t count, const double* bounds) {
  typedef Real Vector __attribute__((vector_size(16)));
  constexpr int lanes = sizeof(Vector) / sizeof(Real);
  constexpr std::int64_t chains = 4;
  if (count < chains * lanes) return false;
  const Vector first = Vector{} + values[0];
  Vector lowest = first;
  Vector highest = first;
  Vector zero{};  // until a value is not finite
  const auto take = [&](const Real* block) {
    Vector a;
    Vector b;
    Vector c;
    Vector d;
    std::memcpy(&a, block, sizeof(a));
    std::memcpy(&b, block + lanes, sizeof(b));
    std::memcpy(&c, block + (2 * lanes), sizeof(c));
    std::memcpy(&d, block + (3 * lanes), sizeof(d));
    const auto least = [](Vector x, Vector y) { return x < y ? x : y; };
    const auto most = [](Vector x, Vector y) { return x > y ? x : y; };
    lowest = least(lowest, least(least(a, b), least(c, d)));
    highest = most(highest, most(most(a, b), most(c, d)));
    zero += ((a + b) + (c + d)) * Real(0);  // a sum that overflows only costs a closer look
  };
  const std::int64_t last = count - (chains * lanes);
  for (std::int64_t at = 0; at < last; at += chains * lanes) take(values + at);
  take(values + last);
  for (int lane = 0; lane < lanes; ++lane) {
    if (zero[lane] != 0 || lowest[lane] < bounds[0] || highest[lane] > bounds[1]) return false;
  }
  return true;
}

class HostScan {
 public:
  HostScan(const Check& check, std::uint8_t* bad_rows)
      : check_(check), walk_(check, bad_rows != nullptr), bad_rows_(bad_rows) {}

  std::optional<std::int64_t> run(const Team& team) {
    for_each_piece(walk_, core::bytes_in(check_.array), team,
                   [&](Position start, std::int64_t turns) {
                     if (core::same_dtype(walk_.part, {VB_FLOAT, 8}))
                       return scan_reals<double>(start, turns);
                     if (core::same_dtype(walk_.part, {VB_FLOAT, 4}))
                       return scan_reals<float>(start, turns);
                     return scan_each(start, turns, [&](std::int64_t at) {
                       const bool is_mark = check_.was_marked && mark_.is_at(check_.array.data, at);
                       return is_mark ? std::nan("") : read_(check_.array.data, at).real;
                     });
                   });
    if (found_ == nothing) return std::nullopt;
    return found_ / (check_.array.dtype.itemsize / walk_.part.itemsize);
  }

 private:
  static constexpr std::int64_t nothing = INT64_MIN;
  static constexpr std::array<double, 2> finite{-DBL_MAX, DBL_MAX};

  template <class Real>
  bool scan_reals(const Position& start, std::int64_t turns) {
    const auto* const values = static_cast<const Real*>(check_.array.data);
    const Position& step = walk_.loops[0].step;
    const bool is_plain = step.at == 1 && step.in_row == 0;
    return (is_plain &&
            are_surely_within(values + start.at, turns, bounds_ + (2 * start.in_row))) ||
           scan_each(start, turns, [values](std::int64_t at) { return values[at]; });
  }

  /// Gives whether to go on.
  template <class Read>
  bool scan_each(Position position, std::int64_t turns, const Read& read) {
    const Position step = walk_.loops[0].step;
    for (; turns > 0; --turns, advance(position, step)) {
      const double value = read(position.at);
      const double* const bounds = bounds_ + (2 * position.in_row);
      if ((value >= bounds[0] && value <= bounds[1]) || is_excused(value, position)) continue;
      found_.store(position.at, std::memory_order_relaxed);
      if (bad_rows_ == nullptr) return false;
      __atomic_store_n(bad_rows_ + position.row, 1, __ATOMIC_RELAXED);
    }
    return true;
  }

  bool is_excused(double value, const Position& position) const {
    if (std::isfinite(value)) return false;
    if (check_.limits != nullptr && check_.limits->allows_nan()) return true;
    return check_.before != nullptr && !read_(check_.before->data, position.other).is_finite();
  }

  const Check& check_;
  Walk walk_;
  std::uint8_t* bad_rows_;
  const double* bounds_ = check_.limits != nullptr ? check_.limits->pairs() : finite.data();
  core::NumberReader read_ = core::reader_for(walk_.part);
  core::UnwrittenMark mark_{walk_.part};
  std::atomic<std::int64_t> found_{nothing};
};

template <std::int64_t Size>
void merge_piece(char* to, const char* from, const std::uint8_t* bad_rows, Position position,
                 Position step, std::int64_t turns) {
  for (; turns > 0; --turns, advance(position, step)) {
    if (bad_rows[position.row] == 0)
      std::memcpy(to + (position.at * Size), from + (position.other * Size), Size);
  }
}

}  // namespace

std::optional<std::int64_t> scan_on_host(const Check& check, std::uint8_t* bad_rows,
                                         const Team& team) {
  return HostScan(check, bad_rows).run(team);
}

void merge_on_host(const vb_array& destination, const vb_array& source, int row_axis,
                   const std::uint8_t* bad_rows, const Team& team) {
  constexpr std::array by_log_size{merge_piece<1>, merge_piece<2>, merge_piece<4>, merge_piece<8>};
  const Walk walk(destination, &source, row_axis, true, false);
  const auto merge = by_log_size.at(__builtin_ctz(walk.part.itemsize));
  for_each_piece(walk, core::bytes_in(source), team, [&](Position start, std::int64_t turns) {
    merge(static_cast<char*>(destination.data), static_cast<const char*>(source.data), bad_rows,
          start, walk.loops[0].step, turns);
    return true;
  });
}

}  // namespace viewbridge::emulator
