// Who computes a row, and in what memory.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <viewbridge/kernel/compiler.hpp>
#include <viewbridge/kernel/operands.hpp>
#include <viewbridge/math/functions.hpp>

namespace viewbridge::kernel {

namespace math = network::math;
using math::Integer;
using network::Function;

KOKKOS_FORCEINLINE_FUNCTION constexpr int least(int a, int b) { return a < b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION constexpr int parts_of(int count, int size) {
  return (count + size - 1) / size;
}

/// Room for the values of one row. It is a thread's variable, or lies in a team's scratch.
template <int float_count, int double_count, int integer_count>
struct Memory {
  static constexpr std::size_t bytes =
      4 * std::size_t{float_count} + 8 * (std::size_t{double_count} + integer_count);

  alignas(float_count < 16 ? 16 : 64) float floats[float_count > 0 ? float_count : 1];
  alignas(double_count < 16 ? 16 : 64) double doubles[double_count > 0 ? double_count : 1];
  Integer integers[integer_count > 0 ? integer_count : 1];
};

struct OneThread {
  static constexpr bool is_team = false;
  static constexpr bool is_batch = false;

  KOKKOS_FORCEINLINE_FUNCTION int threads() const { return 1; }
  KOKKOS_FORCEINLINE_FUNCTION void wait() const {}

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int count, const Body& body) const {
    for (int i = 0; i < count; ++i) body(InRow(), i);
  }
};

template <class Member>
struct WholeTeam {
  static constexpr bool is_team = true;
  static constexpr bool is_batch = false;
  static constexpr int most_rows = 1;
  const Member& member;

  KOKKOS_FORCEINLINE_FUNCTION int threads() const { return member.team_size(); }
  KOKKOS_FORCEINLINE_FUNCTION void wait() const { member.team_barrier(); }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int count, const Body& body) const {
    Kokkos::parallel_for(Kokkos::TeamVectorRange(member, count), [&](int i) { body(InRow(), i); });
    wait();
  }
};

/// How many rows a team takes at once. More would leave a GPU too few teams for its scratch.
constexpr int rows_that_fit(std::size_t row_bytes) {
  int rows = 32;
  while (rows > 1 && rows * row_bytes > (28 << 10)) rows /= 2;
  return rows;
}

/// A team with the `rows` rows of a batch from `first_row` on, whose memories follow each other.
template <class Member, class Memory, int most>
struct TeamWithRows : WholeTeam<Member> {
  static constexpr bool is_batch = true;
  static constexpr int most_rows = most;
  int first_row;
  int rows;

  KOKKOS_FORCEINLINE_FUNCTION static InRow in_row(int row) {
    return {row, row * static_cast<int>(sizeof(Memory))};
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(int count, const Body& body) const {
    WholeTeam<Member>::each(rows * count, [&](InRow /*first*/, unsigned part) {
      body(in_row(static_cast<int>(part / count)), static_cast<int>(part % count));
    });
  }
};

/// What every step is given. `Workers` is one of the three above.
template <class Workers>
struct Row : Workers {
  const char* weights;
  const vb_row_loops* host_loops;

  template <class Number>
  KOKKOS_FORCEINLINE_FUNCTION const Number* weights_as() const {
    return reinterpret_cast<const Number*>(weights);
  }

  template <class Real>
  KOKKOS_FORCEINLINE_FUNCTION const vb_row_loops& loops_for() const {
    return host_loops[std::is_same_v<Real, double> ? 1 : 0];
  }
};

template <class Member, class = void>
inline constexpr bool is_team_member = false;
template <class Member>
inline constexpr bool
    is_team_member<Member, decltype(std::declval<const Member&>().team_barrier())> = true;

inline constexpr std::size_t scratch_alignment = 64;

/// The part of the team's scratch that its owner has not taken yet, or null if that is too small.
/// It takes from a copy, so the same memory serves the next call.
template <class Member>
KOKKOS_FORCEINLINE_FUNCTION void* borrow_scratch(const Member& member, int level,
                                                 std::size_t bytes) {
  auto scratch = member.team_scratch(level);
  auto* const first = static_cast<char*>(scratch.get_shmem(bytes + scratch_alignment));
  if (first == nullptr) return nullptr;
  return first + (0 - reinterpret_cast<std::uintptr_t>(first)) % scratch_alignment;
}

/// The same address, from level 0. CUDA has quicker loads for it, once the compiler sees both where
/// it lies and how it is aligned.
KOKKOS_FORCEINLINE_FUNCTION void* known_as_near(void* scratch) {
#ifdef __CUDA_ARCH__
  return __cvta_shared_to_generic(__cvta_generic_to_shared(scratch) & ~(scratch_alignment - 1));
#else
  return scratch;
#endif
}

}  // namespace viewbridge::kernel
