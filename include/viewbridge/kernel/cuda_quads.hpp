// A quicker layer for a CUDA warp whose threads all have a row at the same moment.
//
// A thread on its own loads a weight for every multiply-add, and the loads take four times as long
// as the arithmetic. So four neighbours swap parts: each takes a quarter of the sums of all four
// rows. Every sum still takes its terms in order.
#pragma once

#include <type_traits>
#include <viewbridge/kernel/compiler.hpp>
#include <viewbridge/kernel/packet.hpp>
#include <viewbridge/math/arithmetic.hpp>

#ifdef __CUDA_ARCH__

namespace viewbridge::kernel::quads {

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

/// It waits for nobody, so threads may call a network under any condition of their own.
__device__ __forceinline__ bool warp_shares(const void* weights) {
  if (__activemask() != whole_warp) return false;
  const auto address = reinterpret_cast<unsigned long long>(weights);
  return __all_sync(whole_warp, address == __shfl_sync(whole_warp, address, 0));
}

/// Whether the sums start from weights, which then are the same in all four rows.
template <class Start, class Real>
inline constexpr bool is_bias = std::is_same_v<Start, const Real*>;

template <class Real, class Start>
__device__ __forceinline__ bool can_share(const Real* matrix, Start start, int first) {
  return warp_shares(matrix) && (!is_bias<Start, Real> || warp_shares(&start[first]));
}

__device__ __forceinline__ int place_in_warp() {
  int lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

/// Brings `lines` lines of weights into the first cache with one wait, where the sums would wait
/// for every few lines. The cache fills in sectors of 32 bytes, and a prefetch does not reach it.
template <int count, int most_lines, int stride, class Real>
__device__ __forceinline__ void fetch(const Real* matrix, int lines) {
  constexpr int sector = 32 / sizeof(Real);
  constexpr unsigned sectors_in_line = count / sector;
  Real total = 0;
#pragma unroll
  for (unsigned first = 0; first < most_lines * sectors_in_line; first += 32) {
    const unsigned i = first + place_in_warp();
    const int line = static_cast<int>(i / sectors_in_line);
    if (line < lines) total += matrix[line * stride + i % sectors_in_line * sector];
  }
  if (total == Real{1e30F}) __threadfence_block();  // harmless, and keeps the loads alive
}

/// In each group of four packets, swaps packet j with packet j ^ place.
template <int count, class Real>
__device__ __forceinline__ void reorder(Real* sums, int place) {
  constexpr int size = Packet<Real>::size;
#pragma unroll
  for (int bit = 1; bit <= 2; ++bit) {
#pragma unroll
    for (int n = 0; n < count; ++n) {
      if ((n & bit * size) != 0) continue;
      const Real low = sums[n];
      const Real high = sums[n + bit * size];
      sums[n] = (place & bit) != 0 ? high : low;
      sums[n + bit * size] = (place & bit) != 0 ? low : high;
    }
  }
}

/// In each group of four packets, trades packet j with the thread at place ^ j.
template <int count, class Real>
__device__ __forceinline__ void trade(Real* sums) {
#pragma unroll
  for (int n = 0; n < count; ++n) {
    const int j = n / Packet<Real>::size % 4;
    if (j != 0) sums[n] = __shfl_xor_sync(whole_warp, sums[n], j);
  }
}

/// Afterwards packet j of each group has the sums number `place` of the row at place ^ j.
template <int count, int padded, class Real, class Start>
__device__ __forceinline__ void start_sums(Real* sums, Start start, int first, int place) {
  constexpr int size = Packet<Real>::size;
#pragma unroll
  for (int n = 0; n < padded; ++n) {
    const int at = is_bias<Start, Real> ? n - n % (4 * size) + place * size + n % size : n;
    if (count == padded || at < count) sums[n] = start[first + at];
  }
  if constexpr (!is_bias<Start, Real>) {
    reorder<padded>(sums, place);
    trade<padded>(sums);
  }
}

template <int count, class Real>
__device__ __forceinline__ void add_term(Real* sums, Real input, const Real* own_weights) {
  constexpr int size = Packet<Real>::size;
  Real inputs[4] = {input};
#pragma unroll
  for (int j = 1; j < 4; ++j) inputs[j] = __shfl_xor_sync(whole_warp, input, j);
#pragma unroll
  for (int group = 0; group < count; group += 4 * size) {
    const Packet<Real> weights = packet_at(own_weights + group);
#pragma unroll
    for (int n = 0; n < 4 * size; ++n) {
      sums[group + n] =
          network::math::fused(inputs[n / size], weights.values[n % size], sums[group + n]);
    }
  }
}

/// `padded` is `count` rounded up to four packets, and `sums` has that many.
template <int count, int padded, int depth, int stride, class Real, class Input, class Start>
__device__ __forceinline__ void find_sums(Real* sums, int first, Input x, int first_input,
                                          const Real* matrix, Start start) {
  constexpr int lines_at_once = depth < 64 ? depth : 64;
  const int place = place_in_warp() % 4;
  start_sums<count, padded>(sums, start, first, place);
#pragma unroll 1
  for (int done = 0; done < depth; done += lines_at_once) {
    const int lines = depth % lines_at_once == 0 ? lines_at_once : min(lines_at_once, depth - done);
    const Real* const weights = matrix + done * stride;
    fetch<padded, lines_at_once, stride>(weights, lines);
#pragma unroll 4
    for (int k = 0; k < lines; ++k) {
      add_term<padded>(sums, x[first_input + done + k],
                       weights + place * Packet<Real>::size + k * stride);
    }
  }
  trade<padded>(sums);
  reorder<padded>(sums, place);
}

}  // namespace viewbridge::kernel::quads

#endif
