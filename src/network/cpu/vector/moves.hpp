// Moves real numbers between a host's arrays and a tile, four at a time, with their cast.
#pragma once

#include "network/cpu/vector/vectors.hpp"

#if defined(__clang__) || __GNUC__ >= 12
#define VIEWBRIDGE_SHUFFLE __builtin_shufflevector
#else
#define VIEWBRIDGE_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, decltype(a < b){__VA_ARGS__})
#endif

namespace viewbridge::network::cpu {
namespace {

template <class Real>
using Four = Vector<Real, 4 * sizeof(Real)>;

template <class From, class To>
class RealMove {
 public:
  static bool run(const Move& move) {
    // So that the second axis is the one along which the target has no gaps, if either is.
    const int inner = move.to_strides[1] == 1 && move.extents[1] > 1 ? 1 : 0;
    RealMove mover(move, 1 - inner, inner);
    mover.move_all();
    return !mover.has_overflowed();
  }

 private:
  static constexpr bool narrows = sizeof(To) < sizeof(From);

  RealMove(const Move& move, int outer, int inner)
      : from_(static_cast<const From*>(move.from)),
        to_(static_cast<To*>(move.to)),
        lines_(move.extents[outer]),
        length_(move.extents[inner]),
        from_line_(move.from_strides[outer]),
        from_step_(move.from_strides[inner]),
        to_line_(move.to_strides[outer]),
        to_step_(move.to_strides[inner]) {}

  VIEWBRIDGE_MATH void move_all() {
    const Index whole = to_step_ == 1 ? length_ / 4 * 4 : 0;
    Index line = 0;
    if (from_step_ == 1) {
      for (; line < lines_; ++line) {
        for (Index at = 0; at < whole; at += 4) store(target(line, at), cast(source(line, at)));
      }
    } else if (from_line_ == 1) {
      for (; line + 4 <= lines_; line += 4) {
        for (Index at = 0; at < whole; at += 4) transpose(line, at);
      }
    }
    if (whole != length_) move_singly(0, line, whole);
    move_singly(line, lines_, 0);
  }

  VIEWBRIDGE_MATH const From* source(Index line, Index at) const {
    return from_ + line * from_line_ + at * from_step_;
  }
  VIEWBRIDGE_MATH To* target(Index line, Index at) const {
    return to_ + line * to_line_ + at * to_step_;
  }

  VIEWBRIDGE_MATH Four<To> cast(const From* four) {
    Four<From> given;
    __builtin_memcpy(&given, four, sizeof(given));
    const Four<To> result = __builtin_convertvector(given, Four<To>);
    // NOLINTBEGIN(misc-redundant-expression)
    if constexpr (narrows) suspects_ |= result - result != Four<To>{};
    return result != result ? Four<To>{} + To(math::not_a_number) : result;
    // NOLINTEND(misc-redundant-expression)
  }

  VIEWBRIDGE_MATH void transpose(Index line, Index at) {
    const Four<To> a = cast(source(line, at));
    const Four<To> b = cast(source(line, at + 1));
    const Four<To> c = cast(source(line, at + 2));
    const Four<To> d = cast(source(line, at + 3));
    const Four<To> ab_low = VIEWBRIDGE_SHUFFLE(a, b, 0, 4, 1, 5);
    const Four<To> ab_high = VIEWBRIDGE_SHUFFLE(a, b, 2, 6, 3, 7);
    const Four<To> cd_low = VIEWBRIDGE_SHUFFLE(c, d, 0, 4, 1, 5);
    const Four<To> cd_high = VIEWBRIDGE_SHUFFLE(c, d, 2, 6, 3, 7);
    store(target(line, at), VIEWBRIDGE_SHUFFLE(ab_low, cd_low, 0, 1, 4, 5));
    store(target(line + 1, at), VIEWBRIDGE_SHUFFLE(ab_low, cd_low, 2, 3, 6, 7));
    store(target(line + 2, at), VIEWBRIDGE_SHUFFLE(ab_high, cd_high, 0, 1, 4, 5));
    store(target(line + 3, at), VIEWBRIDGE_SHUFFLE(ab_high, cd_high, 2, 3, 6, 7));
  }

  VIEWBRIDGE_MATH void move_singly(Index first_line, Index end_line, Index first) {
    for (Index line = first_line; line < end_line; ++line) {
      for (Index at = first; at < length_; ++at) {
        const auto result = static_cast<To>(*source(line, at));
        if (narrows && math::abs(result) == To(math::infinity)) suspects_[0] = 1;
        *target(line, at) = math::is_nan(result) ? To(math::not_a_number) : result;
      }
    }
  }

  /// Looks again only if some result was not finite.
  bool has_overflowed() const {
    if ((suspects_[0] | suspects_[1] | suspects_[2] | suspects_[3]) == 0) return false;
    for (Index line = 0; line < lines_; ++line) {
      for (Index at = 0; at < length_; ++at) {
        const From size = math::abs(*source(line, at));
        if (size < From(math::infinity) && static_cast<To>(size) == To(math::infinity)) return true;
      }
    }
    return false;
  }

  const From* from_;
  To* to_;
  Index lines_;
  Index length_;
  Index from_line_;
  Index from_step_;
  Index to_line_;
  Index to_step_;
  Four<std::int32_t> suspects_{};
};

}  // namespace
}  // namespace viewbridge::network::cpu
