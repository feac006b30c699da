// The kernel that stages doubles as floats and back, written once for every back end.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <viewbridge/kokkos/launch.hpp>

namespace viewbridge::detail {

/// Converts between arrays of float and double with equal extents and any strides.
///
/// One load for each thread is too few to keep a GPU's memory busy. So the longest axis is cut into
/// parts, and a thread takes an element of each: neighbouring threads still read neighbours.
class StridedCast {
 public:
  struct Loop {
    std::int64_t count;
    std::int64_t to_step;
    std::int64_t from_step;
  };

  /// A scalar has a loop too.
  static int loops_for(const vb_cast& cast) {
    return cast.destination.rank > 0 ? cast.destination.rank : 1;
  }

  StridedCast() = default;
  /// Its loops, the fastest first, go to `all_loops` from `first` on.
  StridedCast(const vb_cast& cast, Loop* all_loops, int first)
      : to_(cast.destination.data),
        from_(cast.source.data),
        reference_(cast.reference),
        overflow_(cast.overflow),
        first_(static_cast<std::uint8_t>(first)),
        rank_(static_cast<std::uint8_t>(loops_for(cast))),
        widens_(cast.destination.dtype.itemsize == sizeof(double)),
        only_changes_(cast.only_changes != 0) {
    const vb_array& destination = cast.destination;
    Loop* const loops = all_loops + first;
    loops[0] = {1, 0, 0};
    for (int step = 0; step < destination.rank; ++step) {
      const int axis = destination.rank - 1 - step;
      loops[step] = {destination.extents[axis], destination.strides[axis],
                     cast.source.strides[axis]};
      if (loops[step].count > loops[longest_].count) longest_ = static_cast<std::uint8_t>(step);
    }
    length_ = loops[longest_].count;
    loops[longest_].count = (length_ + parts - 1) / parts;
    for (int step = 0; step < rank_; ++step) count *= loops[step].count;
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index, const Loop* all_loops) const {
    std::int64_t to = 0;
    std::int64_t from = 0;
    std::int64_t remaining = length_;
    // A fixed bound lets the loop unroll, and a GPU divides 32 bits several times faster than 64.
    for (int step = 0; step < VB_MAX_RANK; ++step) {
      if (step >= rank_) break;
      const Loop loop = all_loops[first_ + step];
      std::int64_t outer = 0;
      if (step + 1 < rank_) {
        outer = count <= UINT32_MAX
                    ? static_cast<std::uint32_t>(index) / static_cast<std::uint32_t>(loop.count)
                    : index / loop.count;
      }
      const std::int64_t position = index - (outer * loop.count);
      to += position * loop.to_step;
      from += position * loop.from_step;
      if (step == longest_) remaining -= position;
      index = outer;
    }
    const Loop longest = all_loops[first_ + longest_];
    const Loop cut{longest.count, longest.count * longest.to_step,
                   longest.count * longest.from_step};
    if (widens_) {
      cast<double>(to, static_cast<const float*>(from_) + from, cut, remaining);
    } else {
      cast<float>(to, static_cast<const double*>(from_) + from, cut, remaining);
    }
  }

  std::int64_t count = 1;  // of threads

 private:
  static constexpr int parts = 4;

  /// Every load comes before the first store, so that they are under way together. `cut` has the
  /// length of a part, and the steps to the next.
  template <class To, class From>
  KOKKOS_INLINE_FUNCTION void cast(std::int64_t offset, const From* from, Loop cut,
                                   std::int64_t remaining) const {
    To* const to = static_cast<To*>(to_) + offset;
    const To* const compared = static_cast<const To*>(only_changes_ ? to_ : reference_);
    From values[parts] = {};
    To held[parts] = {};
    for (int part = 0; part < parts; ++part) {
      if (part * cut.count >= remaining) continue;
      values[part] = from[part * cut.from_step];
      if (compared != nullptr) held[part] = compared[offset + (part * cut.to_step)];
    }
    for (int part = 0; part < parts; ++part) {
      const auto converted = static_cast<To>(values[part]);
      const bool is_kept = only_changes_ ? is_same(static_cast<From>(held[part]), values[part])
                                         : compared != nullptr && is_same(held[part], converted);
      if (part * cut.count >= remaining || is_kept) continue;
      to[part * cut.to_step] = converted;
      if constexpr (sizeof(To) < sizeof(From)) {
        if (overflows(converted, values[part]) && overflow_ != nullptr) *overflow_ = 1;
      }
    }
  }

  template <class Real>
  KOKKOS_INLINE_FUNCTION static bool is_same(Real a, Real b) {
    return a == b || (a != a && b != b);  // NOLINT(misc-redundant-expression): both are NaN
  }

  KOKKOS_INLINE_FUNCTION static bool overflows(float converted, double value) {
    return (converted > FLT_MAX && value <= DBL_MAX) || (converted < -FLT_MAX && value >= -DBL_MAX);
  }

  void* to_ = nullptr;
  const void* from_ = nullptr;
  const void* reference_ = nullptr;
  std::int32_t* overflow_ = nullptr;
  std::int64_t length_ = 1;  // of the whole axis
  std::uint8_t first_ = 0;
  std::uint8_t rank_ = 0;
  std::uint8_t longest_ = 0;
  bool widens_ = false;
  bool only_changes_ = false;
};

/// Several of them in one launch, since a GPU idles for a few microseconds between two.
class StridedCasts {
 public:
  /// False if there is no room for it.
  bool add(const vb_cast& cast) {
    if (size_ == capacity || loop_count_ + StridedCast::loops_for(cast) > 2 * capacity)
      return false;
    casts_[size_] = StridedCast(cast, loops_, loop_count_);
    loop_count_ += StridedCast::loops_for(cast);
    count += casts_[size_].count;
    ends_[size_++] = count;
    return true;
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    int which = 0;
    while (index >= ends_[which]) ++which;
    casts_[which](index - ends_[which] + casts_[which].count, loops_);
  }

  std::int64_t count = 0;  // of threads

 private:
  // A kernel's arguments are limited to 4 kB, and with SYCL perhaps to 2 kB.
#ifdef KOKKOS_ENABLE_SYCL
  static constexpr int capacity = 16;
#else
  static constexpr int capacity = 34;
#endif

  StridedCast casts_[capacity];
  StridedCast::Loop loops_[2 * capacity] = {};
  std::int64_t ends_[capacity] = {};
  int size_ = 0;
  int loop_count_ = 0;
};

template <class ExecutionSpace>
void launch_casts(const vb_cast* all, std::size_t count, const vb_instance* instance = nullptr) {
  for (std::size_t next = 0; next < count;) {
    StridedCasts casts;
    while (next < count && casts.add(all[next])) ++next;
    launch<ExecutionSpace>("viewbridge::cast", instance, casts.count, casts);
  }
}

}  // namespace viewbridge::detail
