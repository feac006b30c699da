// One matrix's part of what the stages pass on, and the form in which a rotation is recorded.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

constexpr bool is_svd = problem.kernel == Kernel::svd;
constexpr int left_side = 0;
constexpr int right_side = 1;

constexpr HandoverSizes sizes() {
  return HandoverSizes({problem.kernel, Team::rows, Team::columns, Team::vectors});
}

class Notes {
 public:
  Notes(const Team& team, const Handover& all)
      : all_(all), matrix_(static_cast<unsigned>(team.matrix())), group_(matrix_ / group_size) {}

  Value* reflectors(int side) const {
    return static_cast<Value*>(all_.reflectors) +
           (Index{(matrix_ * sizes().sides) + side} * sizes().reflectors);
  }

  Band band() const { return {band_from(0), band_from(Team::columns)}; }
  Value& factor() const { return band_from(2 * Team::columns)(0); }  // NaN if it was not finite
  Value& largest() const { return band_from(2 * Team::columns)(1); }

  Tile rotations(int side) const {
    constexpr int together = sector_bytes / sizeof(Value);
    const Index start = Index{(matrix_ / together * sizes().sides) + side} * all_.most_rotations;
    return interleaved(all_.rotations, together, start, all_.most_rotations);
  }

  int& sweep_count() const { return all_.sweeps[group_ * (sizes().most_sweeps + 1)]; }
  int& sweep(int index) const { return (&sweep_count())[1 + index]; }

 private:
  Tile interleaved(void* data, int together, Index start, int length) const {
    return {static_cast<Value*>(data) + (start * together) + (matrix_ % together), length, 1,
            together, 1};
  }

  Tile band_from(int offset) const {
    return interleaved(all_.bands, group_size, (group_ * sizes().band) + offset, Team::columns);
  }

  const Handover& all_;
  unsigned matrix_;  // in this part of the batch
  Index group_;
};

inline void copy_band(const Team& team, Band to, Band from) {
#pragma unroll
  for (int start = 0; start < Team::columns; start += Team::size) {
    const int k = start + team.rank;
    if (k >= Team::columns) break;
    to.diagonal(k) = from.diagonal(k);
    to.beside(k) = from.beside(k);
  }
}

/// A rotation is recorded as the lesser of its cosine and sine, which halves the traffic. That is
/// scaled down to free two bits of its exponent for the rest. Zero stands for the identity.
struct alignas(2 * sizeof(Value)) Turn {
  static Value code_of(const Rotation& rotation) {
    const bool is_steep = absolute(rotation.sine) > absolute(rotation.cosine);
    const Value lesser = (is_steep ? rotation.cosine : rotation.sine) * (1 / scale);
    const bool is_negative = leading_bits(is_steep ? rotation.sine : rotation.cosine) < 0;
    return with_leading_bits(
        lesser, leading_bits(lesser) | (is_steep ? steep : 0) | (is_negative ? negative : 0));
  }

  static Turn from(Value code) {
    const int bits = leading_bits(code);
    const Value lesser = with_leading_bits(code, bits & ~(steep | negative)) * scale;
    const Value square = fma(-lesser, lesser, Real{1});
    const Value inverse = rough_inverse_root(square);
    const Value slope = inverse * Real{-0.5};
    Value size = square * inverse;
    if (is_double) size = fma(fma(size, size, -square), slope, size);
    size = fma(fma(lesser, lesser, fma(size, size, Real{-1})), slope, size);
    const Value greater = with_leading_bits(size, leading_bits(size) | ((bits & negative) << 2));
    return (bits & steep) != 0 ? Turn{lesser, greater} : Turn{greater, lesser};
  }

  static constexpr Real scale = static_cast<Real>(is_double ? 0x1p512 : 0x1p64);
  static constexpr int steep = 1 << 30;
  static constexpr int negative = 1 << 29;

  Value cosine;
  Value sine;
};

/// Stands in for a ColumnRotator.
struct RotationRecorder {
  void rotate(int column, const Rotation& rotation) const {
    if (writes) codes(column) = Turn::code_of(rotation);
  }
  void finish(int /*last*/) const {}

  Tile codes;
  bool writes;
};

/// Wilkinson's shift, after the two rows above its corner have been eliminated into it. That saves
/// an eighth of the sweeps. Only the plain shift is known to converge, so it takes over later.
inline Value sharpened_shift(Band band, const Block& block) {
  const auto diagonal = [&](int up) { return band.diagonal(max(block.bottom - up, 0)); };
  const auto beside = [&](int up) {
    return select<Value>(block.bottom >= up, band.beside(max(block.bottom - up, 0)), 0);
  };
  const auto square = [&](int up) { return beside(up) * beside(up); };
  const Value gap = (diagonal(1) - diagonal(0)) * Real{0.5};
  const Value sum = fma(gap, gap, square(1));
  const Value divisor = fma(with_sign_of(sum, gap), rough_inverse_root(sum), gap);
  const Value estimate = fma(-square(1), rough_inverse(divisor), diagonal(0));
  const Value pivot =
      fma(-square(3), rough_inverse(diagonal(3) - estimate), diagonal(2) - estimate);
  const Value change = square(2) * rough_inverse(pivot);
  const bool helps = block.is_early && absolute(change) < 32 * scaled_ceiling;
  return nearer_eigenvalue(diagonal(1) - select<Value>(helps, change, 0), beside(1), diagonal(0));
}

constexpr Real band_tolerance = is_svd ? bidiagonal_tolerance : tridiagonal_tolerance;

/// It starts at the first column, so that its length says all about it.
inline void sweep_and_record(const Team& team, Band band, Block block, Tile left_codes,
                             Tile right_codes) {
  block.begin = 0;
  const bool writes = sizes().sides != 0 && team.rank == 0;
  const RotationRecorder left{left_codes, writes};
  if constexpr (is_svd) {
    const RotationRecorder right{right_codes, writes};
    sweep_bidiagonal(team, band, block, left, right);
  } else {
    sweep_tridiagonal(team, band, block, sharpened_shift(band, block), left);
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
