// A device's layer for a team that has several rows.
//
// With one row, a weight is loaded for one multiply-add, and the loads set the speed. Here a thread
// keeps a packet of sums for each of several vectors, so that one load serves them all. Every sum
// still takes its terms in order.
#pragma once

#include <viewbridge/kernel/packet.hpp>
#include <viewbridge/kernel/row.hpp>

// Offsets fit in an int, which a GPU is quicker with.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)
namespace viewbridge::kernel {

/// A packet from each of `count` lines of a matrix.
template <class Real, int count>
struct Packets {
  Packet<Real> of_line[count];
};

template <int count, int stride, class Real>
KOKKOS_FORCEINLINE_FUNCTION Packets<Real, count> packets_at(const Real* first) {
  Packets<Real, count> packets;
  VIEWBRIDGE_UNROLL_BY(count)
  for (int k = 0; k < count; ++k) packets.of_line[k] = packet_at(first + k * stride);
  return packets;
}

/// Adds the terms from `first` on to the sums of each vector.
template <int tile, int terms, class Real, class InputAt>
KOKKOS_FORCEINLINE_FUNCTION void add_to_tile(Packet<Real>* sums, const InputAt& input_at, int first,
                                             const Packet<Real>* weights) {
  constexpr int size = Packet<Real>::size;
  VIEWBRIDGE_UNROLL_BY(tile)
  for (int j = 0; j < tile; ++j) {
    VIEWBRIDGE_UNROLL_BY(terms)
    for (int k = 0; k < terms; ++k) {
      const Real input = input_at(j, first + k);
      VIEWBRIDGE_UNROLL_BY(size)
      for (int lane = 0; lane < size; ++lane) {
        sums[j].values[lane] = math::fused(input, weights[k].values[lane], sums[j].values[lane]);
      }
    }
  }
}

/// Each turn starts the loads of the next, so as not to wait for them. The last loads end at the
/// matrix's last line.
template <int tile, int depth, int stride, class Real, class InputAt>
KOKKOS_FORCEINLINE_FUNCTION void sum_tile(Packet<Real>* sums, const InputAt& input_at,
                                          const Real* matrix) {
  constexpr int terms = least(4, depth);
  constexpr int rest = depth % terms;
  auto next = packets_at<terms, stride>(matrix);
  VIEWBRIDGE_UNROLL_BY(2)
  for (int k = 0; k < depth - rest; k += terms) {
    const auto weights = next;
    if (k + terms < depth) {
      next = packets_at<terms, stride>(matrix + least(k + terms, depth - terms) * stride);
    }
    add_to_tile<tile, terms>(sums, input_at, k, weights.of_line);
  }
  if constexpr (rest != 0) {
    add_to_tile<tile, rest>(sums, input_at, depth - rest, next.of_line + terms - rest);
  }
}

/// The vectors are the lines of all the rows. The last tile may run on into rows that the batch
/// does not fill, whose memory is there, and reaches no output.
template <int lines, int depth, int width, int stride, class Row, class Real, class Input,
          class Start>
KOKKOS_FORCEINLINE_FUNCTION void layer_in_tiles(const Row& row, Real* to, Input x,
                                                const Real* matrix, Start start) {
  constexpr int most_vectors = Row::most_rows * lines;
  constexpr int tile = least(4, most_vectors);
  constexpr int packets = parts_of(width, Packet<Real>::size);
  const auto run_part = [&](int part) {
    constexpr int size = Packet<Real>::size;
    const int n = part % packets * size;
    InRow in[tile];
    int line[tile];
    Packet<Real> sums[tile];
    VIEWBRIDGE_UNROLL_BY(tile)
    for (int j = 0; j < tile; ++j) {
      int vector = part / packets * tile + j;
      if constexpr (most_vectors % tile != 0) vector = least(vector, most_vectors - 1);
      in[j] = Row::in_row(vector / lines);
      line[j] = vector % lines;
      for (int lane = 0; lane < size; ++lane) {
        const bool is_inside = width % size == 0 || n + lane < width;
        sums[j].values[lane] = is_inside ? in[j](start)[line[j] * width + n + lane] : 0;
      }
    }
    const auto input_at = [&](int j, int k) { return in[j](x)[line[j] * depth + k]; };
    sum_tile<tile, depth, stride>(sums, input_at, matrix + n);
    VIEWBRIDGE_UNROLL_BY(tile)
    for (int j = 0; j < tile; ++j) {
      for (int lane = 0; lane < size; ++lane) {
        const bool is_inside = width % size == 0 || n + lane < width;
        if (is_inside) in[j](to)[line[j] * width + n + lane] = sums[j].values[lane];
      }
    }
  };
  const int parts = parts_of(row.rows * lines, tile) * packets;
  Kokkos::parallel_for(Kokkos::TeamVectorRange(row.member, parts), run_part);
  row.wait();
}

}  // namespace viewbridge::kernel
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)
