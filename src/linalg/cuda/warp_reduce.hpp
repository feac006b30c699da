// The first stage: reduction to a band, in registers. The team is a square, over which rows and
// columns are both dealt out in turn. So it reflects from either side alike, and its work shrinks
// with the matrix.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

constexpr int square_side = side_of_team(Team::size);
constexpr int row_slots = (Team::rows + square_side - 1) / square_side;
constexpr int column_slots = (Team::columns + square_side - 1) / square_side;

/// One thread's elements of the matrix or of its transpose, by slot.
template <bool is_transposed>
struct Share {
  static constexpr int height = is_transposed ? column_slots : row_slots;
  static constexpr int width = is_transposed ? row_slots : column_slots;
  static constexpr int down = is_transposed ? square_side : 1;  // the step between ranks
  static constexpr int across = square_side / down;

  Value& operator()(int i, int j) const { return is_transposed ? values[j][i] : values[i][j]; }
  int row(int i) const { return (team.rank / down % square_side) + (i * square_side); }
  int column(int j) const { return (team.rank / across % square_side) + (j * square_side); }

  /// The `x` of the thread that has that element.
  Value from_holder(Value x, int at_row, int at_column) const {
    const int rank = (at_row % square_side * down) + (at_column % square_side * across);
    return __shfl_sync(whole_warp, x, rank, Team::size);
  }

  Value sum_down(Value x) const {
#pragma unroll
    for (int span = 1; span < square_side; span *= 2) x += team.from_partner(x, span * down);
    return x;
  }

  const Team& team;
  Value (&values)[row_slots][column_slots];
};

struct Reflector {
  Value vector[row_slots];  // for this thread's rows
  Value tau;
  Value remainder;  // of the column that it clears
};

/// Clears column `k`, which is in slot `first`, below `head`. The matrix has been scaled up, so a
/// column whose squares underflow counts as clear.
template <class Elements>
__forceinline__ Reflector reflector_for(const Elements& a, int first, int k, int head) {
  Reflector made{};
  Value alpha = 0;
  Value squares = 0;
#pragma unroll
  for (int i = 0; i < a.height; ++i) {
    if (i < first) continue;
    const Value x = a.from_holder(a(i, first), a.row(0), k);
    const bool is_far = i > first + 1;
    if (!is_far && a.row(i) == head) alpha = x;
    made.vector[i] = is_far || a.row(i) > head ? x : 0;
    squares += made.vector[i] * made.vector[i];
  }
  alpha = a.from_holder(alpha, head, a.column(0));
  squares = a.sum_down(squares);

  const bool is_clear = squares < longest_fused_side * least_normal;
  const Value square = fma(alpha, alpha, squares);
  const Value inverse = inverse_root_of_normal(square);
  const Value rough_norm = square * inverse;
  const Value norm = fma(fma(-rough_norm, rough_norm, square), inverse * Real{0.5}, rough_norm);
  const Value gap = absolute(alpha) + norm;
  const Value rough_tau = gap * inverse;
  const Value factor = select<Value>(is_clear, 0, with_sign_of(inverse_of_normal(gap), alpha));
  made.tau = select<Value>(is_clear, 0, fma(fma(-rough_tau, norm, gap), inverse, rough_tau));
  made.remainder = is_clear ? alpha : -with_sign_of(norm, alpha);
#pragma unroll
  for (int i = 0; i < a.height; ++i) {
    if (i >= first)
      made.vector[i] = i <= first + 1 && a.row(i) == head ? 1 : made.vector[i] * factor;
  }
  return made;
}

/// From the left, on the slots from `first` on.
template <class Elements>
__forceinline__ void reflect(const Elements& a, int first, const Reflector& reflector) {
#pragma unroll
  for (int j = 0; j < a.width; ++j) {
    if (j < first) continue;
    Value weight = reflector.vector[first] * a(first, j);
#pragma unroll
    for (int i = 0; i < a.height; ++i) {
      if (i > first) weight += reflector.vector[i] * a(i, j);
    }
    weight = a.sum_down(weight) * reflector.tau;
#pragma unroll
    for (int i = 0; i < a.height; ++i) {
      if (i >= first) a(i, j) -= reflector.vector[i] * weight;
    }
  }
}

template <class Elements>
__forceinline__ void keep(const Elements& a, int first, int k, const Reflector& reflector,
                          Value* reflectors) {
  if (sizes().sides == 0) return;
  const int skipped = first * square_side / chunk * chunk;
  const int own = a.row(a.column(0));
  Value* const kept = reflectors + (sizes().reflector_start(skipped, k) - skipped + own);
  // The threads of a row all have its element, and each stores another slot.
#pragma unroll
  for (int start = 0; start < sizes().row / square_side; start += square_side) {
    if ((start + square_side) * square_side <= skipped) continue;
    Value x = 0;
#pragma unroll
    for (int offset = 0; offset < square_side; ++offset) {
      if (start + offset < a.height && a.column(0) == offset) x = reflector.vector[start + offset];
    }
    const int row = (start * square_side) + own;
    if (Team::size == chunk || (skipped <= row && row < sizes().row)) kept[start * square_side] = x;
  }
  reflectors[sizes().taus + k] = reflector.tau;
}

/// As `normalize` does in a tile.
inline void load_scaled(const Share<false>& a, Tile from, bool is_symmetric, const Notes& notes) {
  const auto for_each_slot = [](const auto& visit) {
#pragma unroll
    for (int i = 0; i < row_slots; ++i) {
#pragma unroll
      for (int j = 0; j < column_slots; ++j) visit(i, j);
    }
  };
  for_each_slot([&](int i, int j) {
    const int row = a.row(i);
    const int column = a.column(j);
    const bool is_above = is_symmetric && (i < j || (i == j && row < column));
    a(i, j) = row >= Team::rows || column >= Team::columns ? 0
              : is_above                                   ? from(column, row)
                                                           : from(row, column);
  });
  int leading = 0;
  for_each_slot([&](int i, int j) { leading = max(leading, leading_bits(a(i, j)) & 0x7fffffff); });
  const Value largest = with_leading_bits(Real{0}, a.team.largest(leading));
  const bool is_given_finite = is_finite(largest);
  const Value factor = scale_for(largest);
  for_each_slot([&](int i, int j) { a(i, j) *= factor; });
  if (any(!is_given_finite))
    for_each_slot([&](int i, int j) { a(i, j) = is_given_finite ? a(i, j) : 0; });
  notes.factor() = is_given_finite ? factor : not_a_number();
  notes.largest() = is_given_finite ? largest * factor : 0;
}

/// The warps that start together all wait for memory at once, and then leave it idle. So they ask
/// for the matrices that will take their place, by the diagonal, which suits either layout.
inline void expect_next_wave(const Team& team, const Stack& a) {
  constexpr Index wave = (8 << 20) / (Team::rows * Team::columns * sizeof(Value));
  if (team.matrix() + wave >= a.count) return;
#pragma unroll
  for (int start = 0; start < Team::columns; start += Team::size) {
    const int k = start + team.rank;
    if (k < Team::columns) prefetch(&a.at<Value>(team.matrix() + wave, k, k));
  }
}

/// A team past the end of the batch writes the same bits as the last, so no store needs a branch.
inline void reduce_to_band(const Team& team, const Job& job, const Notes& notes) {
  Value values[row_slots][column_slots];
  const Share<false> a{team, values};
  const Share<true> transpose{team, values};
  const Tile tile{team.memory, Team::rows, Team::columns, reducing_width(Team::columns, Team::size),
                  1};
  team.fetch(tile, job.inputs[0]);
  team.await();
  expect_next_wave(team, job.inputs[0]);
  load_scaled(a, tile, !is_svd || job.is_symmetric, notes);
  const Band band = notes.band();
  band.beside(Team::columns - 1) = 0;

#pragma unroll
  for (int first = 0; first < column_slots; ++first) {
    const int end = min((first + 1) * square_side, Team::columns);
#pragma unroll 1
    for (int k = first * square_side; k < end; ++k) {
      const auto clear = [&](const auto& of, int head, int side, Value& remainder) {
        const Reflector reflector = reflector_for(of, first, k, head);
        keep(of, first, k, reflector, notes.reflectors(side));
        remainder = reflector.remainder;
        reflect(of, first, reflector);
        return reflector;
      };
      if constexpr (is_svd) {
        clear(a, k, left_side, band.diagonal(k));
        if (k + 1 < Team::columns) clear(transpose, k + 1, right_side, band.beside(k));
      } else {
        if (team.rank == k % square_side * (square_side + 1)) band.diagonal(k) = a(first, first);
        if (k + 1 == Team::columns) break;
        Reflector reflector = clear(a, k + 1, left_side, band.beside(k));
#pragma unroll
        for (int i = 0; i < row_slots; ++i) {
          if (i >= first) reflector.vector[i] = a.from_holder(reflector.vector[i], a.column(0), 0);
        }
        reflect(transpose, first, reflector);
      }
    }
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
