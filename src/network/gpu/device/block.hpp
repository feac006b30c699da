// A block of threads, the tile of rows that it works on, and the places of that tile's values.
#pragma once

namespace viewbridge::network::device {

#ifndef VIEWBRIDGE_SHARED_BYTES  // with which SYCL declares its own
extern __shared__ __attribute__((aligned(16))) char shared_memory[];
#endif

/// A value of a tile. The rows of one element are adjacent, and elements are `pitch` apart.
template <class Number, int pitch>
struct TileValue {
  Number* data;

  /// An index wraps around, so that a view may run backwards from its first element.
  VIEWBRIDGE_DEVICE TileValue from(unsigned index, int row = 0) const {
    return {data + (static_cast<int>(index) * pitch + row)};
  }
  template <int lanes>
  VIEWBRIDGE_DEVICE Pack<Number, lanes> read(unsigned index, int row) const {
    return *reinterpret_cast<const Pack<Number, lanes>*>(from(index, row).data);
  }
  template <int lanes>
  VIEWBRIDGE_DEVICE void write(unsigned index, int row, Pack<Number, lanes> pack) const {
    *reinterpret_cast<Pack<Number, lanes>*>(from(index, row).data) = pack;
  }
};

template <class Number>
struct ConstantValue {
  const Number* data;

  VIEWBRIDGE_DEVICE Number operator[](unsigned index) const {
    return __ldg(data + static_cast<int>(index));
  }
  template <int lanes>
  VIEWBRIDGE_DEVICE Pack<Number, lanes> read(unsigned index, int /*row*/) const {
    return repeat<lanes>((*this)[index]);
  }
};

/// Places are counted in words of four bytes.
struct Block {
  VIEWBRIDGE_DEVICE explicit Block(const gpu::Launch& launch)
      : parts(is_split ? launch.parts : 1),
        part(blockIdx.x % parts),
        constants(launch.constants),
        scratch(launch.scratch + blockIdx.x / parts * scratch_bytes),
        first_row(launch.first_row + Integer{blockIdx.x / parts} * tile_rows),
        rows(static_cast<int>(lesser<Integer>(launch.end_row - first_row, tile_rows))) {}

  template <class Number>
  VIEWBRIDGE_DEVICE TileValue<Number, shared_pitch> in_shared(unsigned place) const {
    return {reinterpret_cast<Number*>(shared_memory + place * 4)};
  }
  template <class Number>
  VIEWBRIDGE_DEVICE TileValue<Number, tile_rows> in_scratch(unsigned place) const {
    return {reinterpret_cast<Number*>(scratch + Integer{place} * 4)};
  }
  template <class Number>
  VIEWBRIDGE_DEVICE ConstantValue<Number> constant(unsigned place) const {
    return {reinterpret_cast<const Number*>(constants + Integer{place} * 4)};
  }

  unsigned parts;
  unsigned part;
  const char* constants;
  char* scratch;
  Integer first_row;
  /// A tile that has fewer than `tile_rows` repeats its last row.
  int rows;
  int fault = 0;
};

/// Calls `write(element, row, compute(element, row))` for `count` elements in all the rows, `lanes`
/// rows at a time. A thread computes `together` results before it writes one, so that their reads
/// overlap. Adjacent threads have adjacent rows if `is_by_row`, and otherwise adjacent elements.
/// With `is_straight` one turn does it all, with no branch, so that its reads may also overlap with
/// those of the next stage.
template <unsigned count, int lanes, bool is_by_row, int together, bool is_straight, class Compute,
          class Write>
VIEWBRIDGE_DEVICE void for_each(const Block& block, const Compute& compute, const Write& write) {
  constexpr unsigned packs = tile_rows / lanes;
  constexpr unsigned items = count * packs;
  constexpr bool is_even =
      (together == 1 && !is_straight) || items % (together * block_threads) == 0;
  const auto element = [](unsigned item) { return is_by_row ? item / packs : item % count; };
  const auto row = [](unsigned item) {
    return static_cast<int>(is_by_row ? item % packs : item / count) * lanes;
  };
  const auto take = [&](unsigned first) {
    const auto item = [&](int which) {
      const unsigned next = first + which * block_threads;
      return is_even ? next : lesser(next, items - 1);
    };
    decltype(compute(0, 0)) results[together];
#pragma unroll
    for (int which = 0; which < together; ++which) {
      results[which] = compute(element(item(which)), row(item(which)));
    }
#pragma unroll
    for (int which = 0; which < together; ++which) {
      if (!is_even && first + which * block_threads >= items) continue;
      write(element(item(which)), row(item(which)), results[which]);
    }
  };
  if constexpr (is_straight) {
    take(threadIdx.x);
  } else {
#pragma unroll 1
    for (unsigned first = block.part * together * block_threads + threadIdx.x; first < items;
         first += block.parts * together * block_threads) {
      take(first);
    }
  }
}

/// `read(k, lane)` gives the table's entry.
template <Integer extent, int lanes, class Read>
VIEWBRIDGE_DEVICE auto look_up(Block& block, Pack<Integer, lanes> indices, const Read& read) {
  return pack_of<lanes>([&](int which) {
    const Integer index = indices.lane[which] + (indices.lane[which] < 0 ? extent : 0);
    const bool is_within = index >= 0 && index < extent;
    if (!is_within) block.fault = gpu::index_fault;
    return read(static_cast<unsigned>(is_within ? index : 0), which).lane[0];
  });
}

}  // namespace viewbridge::network::device
