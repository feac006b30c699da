// The product of vectors and a matrix of weights, where nearly all of a network's time goes.
//
// A matrix has `depth` lines, each padded to 64 bytes. After them comes one number, which is 1 if
// every weight is finite. Then a term whose input is zero can change only the sign of a zero sum.
// So such terms are left out, which saves half the loads after a Relu, and zero sums are done
// again.
#pragma once

#include <viewbridge/kernel/cuda_quads.hpp>
#include <viewbridge/kernel/layer_in_tiles.hpp>
#include <viewbridge/kernel/operands.hpp>
#include <viewbridge/kernel/packet.hpp>
#include <viewbridge/kernel/row.hpp>

// Offsets fit in an int, which a GPU is quicker with.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
namespace viewbridge::kernel {

template <class Real, int width>
inline constexpr int padded_width = parts_of(width, 64 / sizeof(Real)) * (64 / sizeof(Real));

template <int count, int depth, int stride, class Real, class Input, class Start>
KOKKOS_FORCEINLINE_FUNCTION void find_sums(Real* sums, int first, Input x, int first_input,
                                           const Real* matrix, Start start) {
  constexpr int size = Packet<Real>::size;
#ifdef __CUDA_ARCH__
  if constexpr (count > 2 * size && depth >= 4) {
    if (quads::can_share(matrix, start, first)) {
      quads::find_sums<count, padded_width<Real, count>, depth, stride>(sums, first, x, first_input,
                                                                        matrix, start);
      return;
    }
  }
#endif
  VIEWBRIDGE_UNROLL_BY(count)
  for (int n = 0; n < count; ++n) sums[n] = start[first + n];
  constexpr int packets = parts_of(count, size);
  [[maybe_unused]] constexpr int terms_at_once = parts_of(16, packets);
  VIEWBRIDGE_UNROLL_BY(terms_at_once)
  for (int k = 0; k < depth; ++k) {
    const Real input = x[first_input + k];
    VIEWBRIDGE_UNROLL_BY(packets)
    for (int packet = 0; packet < packets; ++packet) {
      const Packet<Real> weights = packet_at(matrix + k * stride + packet * size);
      VIEWBRIDGE_UNROLL_BY(size)
      for (int lane = 0; lane < size; ++lane) {
        const int n = packet * size + lane;
        if (n < count) sums[n] = math::fused(input, weights.values[lane], sums[n]);
      }
    }
  }
}

/// A thread keeps `count` sums in registers.
template <int count, int depth, int stride, class Real, class Input, class Start>
KOKKOS_FORCEINLINE_FUNCTION void sum_block(Real* to, int first, Input x, int first_input,
                                           const Real* matrix, Start start) {
  Real sums[padded_width<Real, count>] = {};
  find_sums<count, depth, stride>(sums, first, x, first_input, matrix, start);
  VIEWBRIDGE_UNROLL_BY(count)
  for (int n = 0; n < count; ++n) to[first + n] = sums[n];
}

template <int lines, int depth, int width, class Real, class Input, class Start>
KOKKOS_FORCEINLINE_FUNCTION void layer_in_thread(Real* to, Input x, const Real* matrix,
                                                 Start start) {
  constexpr int stride = padded_width<Real, width>;
  constexpr int block = 16 * Packet<Real>::size;
  constexpr int whole = width / block * block;
  for (int line = 0; line < lines; ++line) {
    if constexpr (whole != 0) {
      for (int n = 0; n < whole; n += block) {
        sum_block<block, depth, stride>(to, line * width + n, x, line * depth, matrix + n, start);
      }
    }
    if constexpr (whole != width) {
      sum_block<width - whole, depth, stride>(to, line * width + whole, x, line * depth,
                                              matrix + whole, start);
    }
  }
}

/// Adds `terms` terms to a packet of sums, and starts all their loads first. Where it leaves a load
/// out, an earlier weight is still there, and is multiplied by zero.
template <int terms, int stride, class Real, class Input>
KOKKOS_FORCEINLINE_FUNCTION void add_batch(Packet<Real>& sums, Packet<Real>* weights, Input x,
                                           int first_input, const Real* matrix, bool skips_zeros) {
  constexpr int size = Packet<Real>::size;
  Real inputs[terms];
  VIEWBRIDGE_UNROLL_BY(terms)
  for (int k = 0; k < terms; ++k) inputs[k] = x[first_input + k];
  VIEWBRIDGE_UNROLL_BY(terms)
  for (int k = 0; k < terms; ++k) {
    if (!skips_zeros || inputs[k] != 0) weights[k] = packet_at(matrix + k * stride);
  }
  VIEWBRIDGE_UNROLL_BY(terms)
  for (int k = 0; k < terms; ++k) {
    VIEWBRIDGE_UNROLL_BY(size)
    for (int lane = 0; lane < size; ++lane) {
      sums.values[lane] = math::fused(inputs[k], weights[k].values[lane], sums.values[lane]);
    }
  }
}

template <int depth, int stride, class Real, class Input>
KOKKOS_FORCEINLINE_FUNCTION Packet<Real> sum_packet(Packet<Real> sums, Input x, int first_input,
                                                    const Real* matrix, bool skips_zeros) {
  constexpr int batch = 8;
  constexpr int whole = depth / batch * batch;
  Packet<Real> weights[batch] = {};
  VIEWBRIDGE_UNROLL_BY(1)
  for (int k = 0; k < whole; k += batch) {
    add_batch<batch, stride>(sums, weights, x, first_input + k, matrix + k * stride, skips_zeros);
  }
  if constexpr (whole != depth) {
    add_batch<depth - whole, stride>(sums, weights, x, first_input + whole, matrix + whole * stride,
                                     skips_zeros);
  }
  return sums;
}

template <int lines, int depth, int width, class Row, class Real, class Input, class Start>
KOKKOS_FORCEINLINE_FUNCTION void layer_in_team(const Row& row, Real* to, Input x,
                                               const Real* matrix, Start start) {
  row.each(lines * parts_of(width, Packet<Real>::size), [&](InRow /*only*/, int part) {
    constexpr int stride = padded_width<Real, width>;
    constexpr int size = Packet<Real>::size;
    const int line = part / parts_of(width, size);
    const int n = part % parts_of(width, size) * size;
    Packet<Real> starts;
    for (int lane = 0; lane < size; ++lane) {
      starts.values[lane] = n + lane < width ? start[line * width + n + lane] : 1;
    }
    for (bool skips_zeros = matrix[depth * stride] != 0;; skips_zeros = false) {
      const auto sums = sum_packet<depth, stride>(starts, x, line * depth, matrix + n, skips_zeros);
      bool has_zero = false;
      for (int lane = 0; lane < size; ++lane) {
        has_zero = has_zero || sums.values[lane] == 0;
        if (n + lane < width) to[line * width + n + lane] = sums.values[lane];
      }
      if (!skips_zeros || !has_zero) return;
    }
  });
}

#ifndef VIEWBRIDGE_PLAIN_LOOPS

template <int lines, int depth, int width, class Row, class Real, class Input, class Start>
void layer_on_host(const Row& row, Real* to, Input x, const Real* matrix, Start start) {
  constexpr int stride = padded_width<Real, width>;
  const int share = 16 * parts_of(width, 16 * parts_of(row.threads(), lines));
  const int shares = parts_of(width, share);
  row.each(lines * shares, [&](InRow in, int part) {
    const int line = part / shares;
    const int n = part % shares * share;
    const int count = least(share, width - n);
    Real* const sums = in(to) + line * width + n;
    const Real* so_far = side_by_side(in(start), line * width + n, count, sums);
    for (int k = 0; k < depth; k += VB_ROW_CHUNK, so_far = sums) {
      const int terms = least(VB_ROW_CHUNK, depth - k);
      Real room[VB_ROW_CHUNK];
      const vb_row_layer layer{side_by_side(in(x), line * depth + k, terms, room),
                               matrix + k * stride + n,
                               so_far,
                               sums,
                               terms,
                               count,
                               stride,
                               matrix[depth * stride] != 0};
      row.template loops_for<Real>().layer(&layer);
    }
  });
}

#endif

/// For each of `lines` vectors in `x`: its `width` sums, each from `start` and in the order of k.
template <int lines, int depth, int width, class Row, class Real, class Input, class Start>
KOKKOS_INLINE_FUNCTION void layer([[maybe_unused]] const Row& row, Real* to, Input x,
                                  const Real* matrix, Start start) {
#ifndef VIEWBRIDGE_PLAIN_LOOPS
  layer_on_host<lines, depth, width>(row, to, x, matrix, start);
#else
  if constexpr (!Row::is_team) {
    layer_in_thread<lines, depth, width>(to, x, matrix, start);
  } else if constexpr (Row::is_batch && Row::most_rows * lines > 1) {
    layer_in_tiles<lines, depth, width, padded_width<Real, width>>(row, to, x, matrix, start);
  } else {
    layer_in_team<lines, depth, width>(row, to, x, matrix, start);
  }
#endif
}

}  // namespace viewbridge::kernel
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
