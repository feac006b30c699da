// The GPU's team: some threads of a warp, with one matrix in shared memory. The whole block moves
// its matrices together, so that neighbouring threads touch neighbouring addresses in any layout.
// linalg/cpu/vector_team.hpp says what the members do.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

constexpr Problem problem{static_cast<Kernel>(VIEWBRIDGE_KERNEL), VIEWBRIDGE_ROWS,
                          VIEWBRIDGE_COLUMNS, VIEWBRIDGE_VECTORS};
constexpr int block_size = VIEWBRIDGE_BLOCK_SIZE;
constexpr int teams_in_block = block_size / VIEWBRIDGE_TEAM_SIZE;
/// An odd multiple of the team's size, so that the teams of a warp use different banks.
constexpr int team_step = VIEWBRIDGE_TEAM_STEP;

template <class T>
void start_copy(T* to_shared, const T* from) {
#if __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(to_shared));
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(sizeof(T))
               : "memory");
#else
  *to_shared = *from;
#endif
}

inline void prefetch(const Value* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

struct Team {
  static constexpr int size = VIEWBRIDGE_TEAM_SIZE;
  static constexpr int rows = problem.rows;
  static constexpr int columns = problem.columns;
  static constexpr int vectors = problem.vectors;
  static constexpr int most_slots = (rows + size - 1) / size;

  Team(Value* shared, Index batch)
      : rank(static_cast<int>(threadIdx.x % size)),
        place(static_cast<int>(threadIdx.x / size)),
        first(Index{blockIdx.x} * teams_in_block),
        count(static_cast<int>(min(batch - first, Index{teams_in_block}))),
        memory(shared + (place * team_step)) {}

  Room room() const {
    constexpr Room layout({problem.kernel, rows, columns, vectors}, true);
    return layout;
  }

  /// A team past the end of the batch repeats the last matrix, and writes nothing.
  bool has_matrix() const { return place < count; }
  Index matrix() const { return first + min(place, count - 1); }

  void sync() const {
    if (size > 1) __syncwarp();
  }

  template <class T>
  T from_partner(T x, int span) const {
    return __shfl_xor_sync(whole_warp, x, span);
  }

  Value sum(Value x) const {
#pragma unroll
    for (int span = 1; span < size; span *= 2) x += from_partner(x, span);
    return x;
  }

  template <class T>
  T largest(T x) const {
    if constexpr (size == 32 && T(0.5) == 0) return greatest(x);
#pragma unroll
    for (int span = 1; span < size; span *= 2) x = max(x, from_partner(x, span));
    return x;
  }

  void fetch(Tile to, const Stack& from) const {
    for_each_in_block<false>(
        to, from, [](Value& kept, Value* stored, int, int) { start_copy(&kept, stored); });
  }

  void await() const {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
  }

  void store(const Stack& to, Tile from, Part part) const {
    __syncthreads();
    for_each_in_block<true>(from, to, [=](Value& kept, Value* stored, int row, int column) {
      *stored = part == Part::upper_triangle && row > column ? 0 : kept;
    });
    __syncthreads();
  }

  void expect(const Stack& a) const {
#pragma unroll
    for (int row = 0; row < rows; row += size) {
      if (row + rank < rows) prefetch(&a.at<Value>(matrix(), row + rank));
    }
  }

  Value read(const Stack& a, int row, Index column) const {
    return a.at<Value>(matrix(), row, column);
  }

  void write(const Stack& a, int row, Index column, Value x) const {
    if (has_matrix()) a.at<Value>(matrix(), row, column) = x;
  }

  Value gather(const Stack& a, Label row, Index column) const { return read(a, row, column); }
  void scatter(const Stack& a, Label row, Index column, Value x) const { write(a, row, column, x); }
  Label read_label(const Stack& a, int row) const { return a.at<int>(matrix(), row); }

  void write_label(const Stack& a, int row, Label x) const {
    if (has_matrix()) a.at<int>(matrix(), row) = x;
  }

  void exchange_rows(Tile a, int k, Label other) const {
    for (int column = rank; column < a.columns; column += size) {
      const Value upper = a(k, column);
      a(k, column) = a(other, column);
      a(other, column) = upper;
    }
  }

  const int rank;
  const int place;
  const Index first;
  const int count;
  Value* const memory;

 private:
  /// Visits the elements that the block's tiles and the stack both have.
  template <bool is_store, class Visit>
  void for_each_in_block(Tile tile, const Stack& a, const Visit& visit) const {
    const unsigned height = tile.rows;
    const unsigned width = tile.columns;
    const unsigned area = height * width;
    const unsigned total = area * teams_in_block;
    Value* const stored = &a.at<Value>(first, 0);
    tile.data -= place * team_step;
    const auto kept = [&](unsigned team, unsigned row, unsigned column) -> Value& {
      return (&tile(row, column))[team * team_step];
    };

    const bool is_by_columns = height > 1 && llabs(a.row_step) < llabs(a.column_step);
    const bool is_full = count == teams_in_block && a.step == area;
    const auto without_gaps = [&](bool by_columns) {
#pragma unroll 8
      for (unsigned start = 0; start < total; start += block_size) {
        const unsigned i = start + threadIdx.x;
        const unsigned row = by_columns ? i % height : i / width % height;
        const unsigned column = by_columns ? i / height % width : i % width;
        if (total % block_size == 0 || i < total)
          visit(kept(i / area, row, column), stored + i, row, column);
      }
    };
    if (is_full && a.columns == width && a.row_step == 1 &&
        (width == 1 || a.column_step == height)) {
      without_gaps(true);
    } else if (is_full && a.columns == width && a.column_step == 1 && a.row_step == width) {
      without_gaps(false);
    } else {
      const bool is_by_matrices = llabs(a.step) < max(llabs(a.row_step), llabs(a.column_step));
#pragma unroll 2
      for (unsigned i = threadIdx.x; i < total; i += block_size) {
        const int team = is_by_matrices ? i % teams_in_block : i / area;
        const unsigned inside = is_by_matrices ? i / teams_in_block : i % area;
        const unsigned row = is_by_columns ? inside % height : inside / width;
        const unsigned column = is_by_columns ? inside / height : inside % width;
        const Index offset =
            (min(team, count - 1) * a.step) + (row * a.row_step) + (column * a.column_step);
        if (column < a.columns && (!is_store || team < count))
          visit(kept(team, row, column), stored + offset, row, column);
      }
    }
  }
};

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
