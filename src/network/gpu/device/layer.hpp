// A product with constant weights. Each thread keeps a patch of sums in registers, and adds the
// terms of each sum in the order of k, so the patch's shape changes no bit.
#pragma once

namespace viewbridge::network::device {

/// The parameters are those of `gpu::Patch`, which describes them and packs the weights to match.
template <class Real, unsigned outer, unsigned width, unsigned depth, int packs, int columns,
          unsigned down, unsigned across, unsigned chunk_depth, unsigned unrolled>
class Layer {
 public:
  static constexpr int lanes = tile_rows < 4 ? 1 : 4;

  /// `left(i)` gives the place of a row of the left operand, and `along(first, k)` the index of its
  /// term `first + k`. `start` and `finish` take i, n and a row.
  template <bool overwrites_left, class Left, class Along, class Start, class Finish>
  static VIEWBRIDGE_DEVICE void run(const Block& block, Feed& feed, unsigned first_chunk,
                                    const Left& left, const Along& along, const Start& start,
                                    const Finish& finish) {
    if (is_split) feed.start(first_chunk + block.part * chunks, chunks);
    // In squares of four threads, each read of shared memory serves two of them.
    constexpr bool has_squares = down % 2 == 0 && across % 2 == 0;
    // Where half the threads are idle, neighbouring blocks leave different schedulers free.
    const unsigned shift =
        2 * down * across <= block_threads ? blockIdx.x % 2 * block_threads / 2 : 0;
    const unsigned thread = (threadIdx.x + shift) % block_threads;
    const unsigned x = has_squares ? thread / 2 % across / 2 * 2 + thread % 2 : thread % across;
    const unsigned y = has_squares ? thread / 2 / across * 2 + thread / 2 % 2 : thread / across;
    const bool is_active = down * across == block_threads || y < down;
#pragma unroll 1
    for (unsigned pass = block.part; pass < passes_down * passes_across; pass += block.parts) {
      const unsigned first_pack = pass % passes_down * (packs * down) + (is_active ? y : 0);
      const unsigned first_column = pass / passes_down * (columns * across) + x;
      decltype(left(0)) lefts[packs];
      Sums sums;
#pragma unroll
      for (int pack = 0; pack < packs; ++pack) {
        const unsigned at = within<all_packs, packs * down>(first_pack + pack * down);
        lefts[pack] = left(outer_of(at)).from(0, row_of(at));
#pragma unroll
        for (int column = 0; column < columns; ++column) {
          const unsigned n = within<width, columns * across>(first_column + column * across);
          sums[pack][column] = start(outer_of(at), n, row_of(at));
        }
      }
      add_all_terms(feed, is_active, x, lefts, along, sums);
      if (overwrites_left) __syncthreads();
      if (is_active) finish_all(first_pack, first_column, sums, finish);
    }
  }

 private:
  using Sums = Pack<Real, lanes>[packs][columns];

  static constexpr unsigned packs_of_rows = tile_rows / lanes;
  static constexpr unsigned all_packs = outer * packs_of_rows;
  static constexpr unsigned passes_down = (all_packs - 1) / (packs * down) + 1;
  static constexpr unsigned passes_across = (width - 1) / (columns * across) + 1;
  static constexpr unsigned chunks = (depth - 1) / chunk_depth + 1;
  static constexpr int widest_read = 16 / sizeof(Real);
  /// Of the weights of one k.
  static constexpr int line = (columns * across + widest_read - 1) / widest_read * widest_read;

  static VIEWBRIDGE_DEVICE unsigned outer_of(unsigned pack) {
    return outer == 1 ? 0 : pack / packs_of_rows;
  }
  static VIEWBRIDGE_DEVICE int row_of(unsigned pack) {
    return static_cast<int>(outer == 1 ? pack : pack % packs_of_rows) * lanes;
  }
  template <unsigned extent, unsigned covered>
  static VIEWBRIDGE_DEVICE unsigned within(unsigned index) {
    return extent % covered == 0 ? index : lesser(index, extent - 1);
  }

  template <class Value, class Along>
  static VIEWBRIDGE_DEVICE void add_all_terms(Feed& feed, bool is_active, unsigned x,
                                              const Value (&lefts)[packs], const Along& along,
                                              Sums& sums) {
    constexpr unsigned whole = depth / unrolled * unrolled;
    const Real* weights = nullptr;
#pragma unroll 1
    for (unsigned first = 0; first < depth; first += chunk_depth) {
      weights = reinterpret_cast<const Real*>(feed.next());
      if (!is_active) continue;
      const unsigned end = lesser(first + chunk_depth, whole);
#pragma unroll 1
      for (unsigned k = first; k < end; k += unrolled, weights += unrolled * line) {
        add_terms<unrolled>(weights, x, lefts, along, k, sums);
      }
    }
    if (is_active) add_terms<depth - whole>(weights, x, lefts, along, whole, sums);
  }

  template <int count, class Value, class Along>
  static VIEWBRIDGE_DEVICE void add_terms(const Real* weights, unsigned x,
                                          const Value (&lefts)[packs], const Along& along,
                                          unsigned first, Sums& sums) {
#pragma unroll
    for (int k = 0; k < count; ++k) {
      Real factors[columns];
      read_weights<0>(weights + k * line, x, factors);
      Pack<Real, lanes> terms[packs];
#pragma unroll
      for (int pack = 0; pack < packs; ++pack) {
        terms[pack] = lefts[pack].template read<lanes>(along(first, k), 0);
      }
      // To and fro, so that each instruction shares a factor with the last. Three new operands
      // would wait for a bank of registers.
      constexpr int rows = packs * lanes;
#pragma unroll
      for (int turn = 0; turn < rows * columns; ++turn) {
        const int column = turn / rows;
        const int row = column % 2 == 0 ? turn % rows : rows - 1 - turn % rows;
        Real& sum = sums[row / lanes][column].lane[row % lanes];
        sum = math::fma(terms[row / lanes].lane[row % lanes], factors[column], sum);
      }
    }
  }

  template <int first>
  static VIEWBRIDGE_DEVICE void read_weights(const Real* weights, unsigned x,
                                             Real (&factors)[columns]) {
    if constexpr (first < columns) {
      constexpr int count = lesser(columns - first, widest_read);
      const auto read = reinterpret_cast<const Pack<Real, count>*>(weights + first * across)[x];
#pragma unroll
      for (int which = 0; which < count; ++which) factors[first + which] = read.lane[which];
      read_weights<first + count>(weights, x, factors);
    }
  }

  template <class Finish>
  static VIEWBRIDGE_DEVICE void finish_all(unsigned first_pack, unsigned first_column,
                                           const Sums& sums, const Finish& finish) {
#pragma unroll
    for (int pack = 0; pack < packs; ++pack) {
      const unsigned at = first_pack + pack * down;
      if (all_packs % (packs * down) != 0 && at >= all_packs) continue;
#pragma unroll
      for (int column = 0; column < columns; ++column) {
        const unsigned n = first_column + column * across;
        if (width % (columns * across) != 0 && n >= width) continue;
        finish(outer_of(at), n, row_of(at), sums[pack][column]);
      }
    }
  }
};

}  // namespace viewbridge::network::device
