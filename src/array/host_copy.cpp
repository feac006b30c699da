#include "array/host_copy.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/copy_plan.hpp"

namespace viewbridge::core {
namespace {

/// Calls `action` at each position of the loops from `first` up to `end`.
template <class Action>
void for_each_position(const Loop* first, const Loop* end, char* to, const char* from,
                       const Action& action) {
  if (first == end) {
    action(to, from);
    return;
  }
  const Loop loop = *--end;
  for (std::int64_t i = 0; i < loop.count; ++i) {
    for_each_position(first, end, to + (i * loop.to_step), from + (i * loop.from_step), action);
  }
}

template <std::int64_t Size>
void copy_row(Loop row, char* __restrict to, const char* __restrict from) {
  if (row.to_step == Size && row.from_step == Size) {
    std::memcpy(to, from, row.count * Size);
  } else if (row.to_step == Size && row.from_step == 0) {
    for (std::int64_t i = 0; i < row.count; ++i) std::memcpy(to + (i * Size), from, Size);
  } else {
    for (std::int64_t i = 0; i < row.count; ++i) {
      std::memcpy(to + (i * row.to_step), from + (i * row.from_step), Size);
    }
  }
}

/// Goes through a buffer, since rows a power of two apart would evict one another from the cache.
template <std::int64_t Size>
void transpose(Loop written, Loop read, char* to, const char* from) {
  constexpr std::int64_t side = Size > 8 ? 32 : 64;
  constexpr std::int64_t pitch = (side * Size) + 64;
  alignas(64) std::array<char, side * pitch> tile;
  for (std::int64_t i = 0; i < written.count; i += side) {
    const std::int64_t rows = std::min(side, written.count - i);
    for (std::int64_t j = 0; j < read.count; j += side) {
      const std::int64_t columns = std::min(side, read.count - j);
      for (std::int64_t row = 0; row < rows; ++row) {
        copy_row<Size>({columns, Size, read.from_step}, &tile[row * pitch],
                       from + ((i + row) * written.from_step) + (j * read.from_step));
      }
      for (std::int64_t column = 0; column < columns; ++column) {
        copy_row<Size>({rows, written.to_step, pitch},
                       to + (i * written.to_step) + ((j + column) * read.to_step),
                       &tile[column * Size]);
      }
    }
  }
}

template <std::int64_t Size>
void copy_elements(CopyPlan plan) {
  const Loop* loops = plan.loops.data();
  if (prepare_transposition(plan)) {
    for_each_position(
        loops + 2, loops + plan.depth, plan.to, plan.from,
        [loops](char* to, const char* from) { transpose<Size>(loops[0], loops[1], to, from); });
  } else {
    for_each_position(loops + 1, loops + plan.depth, plan.to, plan.from,
                      [loops](char* to, const char* from) { copy_row<Size>(loops[0], to, from); });
  }
}

void run(const CopyPlan& plan) {
  constexpr std::array by_log_size{copy_elements<1>, copy_elements<2>, copy_elements<4>,
                                   copy_elements<8>, copy_elements<16>};
  const int log_size = __builtin_ctzll(plan.run);
  if (plan.depth > 0 && plan.run <= 16 && plan.run == 1 << log_size) {
    by_log_size.at(log_size)(plan);
  } else {
    for_each_position(plan.loops.data(), plan.loops.data() + plan.depth, plan.to, plan.from,
                      [&](char* to, const char* from) { std::memcpy(to, from, plan.run); });
  }
}

}  // namespace

void copy_on_host(const vb_array& destination, const vb_array& source) {
  constexpr std::int64_t worth_unlocking = 1 << 14;
  const CopyPlan plan = plan_copy(destination, source);
  if (element_count(destination) < worth_unlocking) {
    run(plan);
  } else {
    run_unlocked([&] { run(plan); });
  }
}

}  // namespace viewbridge::core
