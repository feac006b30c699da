// A quicker layer for a CUDA warp whose threads all have a row at the same moment.
//
// A thread on its own loads a weight for every multiply-add, and the loads take four times as long
// as the arithmetic. So four neighbours swap parts: each takes a quarter of the sums of all four
// rows. Every sum still takes its terms in order.
#pragma once

#include <viewbridge/kernel/compiler.hpp>
#include <viewbridge/kernel/packet.hpp>
#include <viewbridge/math/arithmetic.hpp>

#ifdef __CUDA_ARCH__

namespace viewbridge::kernel::quads {

inline constexpr unsigned whole_warp = 0xFFFFFFFF;

/// It waits for nobody, so threads may call a network under any condition of their own.
__device__ __forceinline__ bool warp_shares(const void* matrix) {
  if (__activemask() != whole_warp) return false;
  const auto address = reinterpret_cast<unsigned long long>(matrix);
  return __all_sync(whole_warp, address == __shfl_sync(whole_warp, address, 0));
}

__device__ __forceinline__ int place_in_quad() {
  int lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane % 4;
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

/// `count` is a multiple of four packets.
template <int count, int depth, int stride, class Real, class Input>
__device__ __forceinline__ void add_terms(Real* sums, Input x, int first_input,
                                          const Real* matrix) {
  constexpr int size = Packet<Real>::size;
  const int place = place_in_quad();
  reorder<count>(sums, place);
  trade<count>(sums);
  // Packet j of each group now has the sums number `place` of the row at place ^ j.
#pragma unroll 4
  for (int k = 0; k < depth; ++k) {
    Real inputs[4] = {x[first_input + k]};
#pragma unroll
    for (int j = 1; j < 4; ++j) inputs[j] = __shfl_xor_sync(whole_warp, inputs[0], j);
#pragma unroll
    for (int group = 0; group < count; group += 4 * size) {
      const Packet<Real> weights = packet_at(matrix + place * size + k * stride + group);
#pragma unroll
      for (int n = 0; n < 4 * size; ++n) {
        sums[group + n] =
            network::math::fused(inputs[n / size], weights.values[n % size], sums[group + n]);
      }
    }
  }
  trade<count>(sums);
  reorder<count>(sums, place);
}

}  // namespace viewbridge::kernel::quads

#endif
