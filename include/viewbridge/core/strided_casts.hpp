// The kernel that stages doubles as floats and back. The host's Kokkos compiles it for any back
// end, and NVRTC or hipRTC compiles this same text where there is no Kokkos.
#pragma once

#ifndef VIEWBRIDGE_AT_RUN_TIME
#include <viewbridge/abi.h>

#include <cstdint>
#endif

#if defined(__CUDACC__) || defined(__HIPCC__) || defined(__HIP__)
#define VIEWBRIDGE_ON_DEVICE __host__ __device__
#else
#define VIEWBRIDGE_ON_DEVICE
#endif

namespace viewbridge::detail {

/// Converts between arrays of float and double with equal extents and any strides.
///
/// One load for each thread is too few to keep a GPU's memory busy. So the longest axis is cut into
/// parts, and a thread takes an element of each: neighbouring threads still read neighbours.
///
/// With no source, it fills floats with a NaN that no arithmetic makes. That NaN is never widened.
class StridedCast {
 public:
  struct Loop {
    std::int64_t count;
    std::int64_t to_step;
    std::int64_t from_step;
  };

#ifndef VIEWBRIDGE_AT_RUN_TIME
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
#endif

  VIEWBRIDGE_ON_DEVICE void operator()(std::int64_t index, const Loop* all_loops) const {
    std::int64_t to = 0;
    std::int64_t from = 0;
    std::int64_t remaining = length_;
    // A fixed bound lets the loop unroll, and a GPU divides 32 bits several times faster than 64.
    for (int step = 0; step < VB_MAX_RANK; ++step) {
      if (step >= rank_) break;
      const Loop loop = all_loops[first_ + step];
      std::int64_t outer = 0;
      if (step + 1 < rank_) {
        outer = count <= 0xFFFFFFFF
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
    if (from_ == nullptr) {
      for (int part = 0; part < parts && part * cut.count < remaining; ++part) {
        static_cast<std::uint32_t*>(to_)[to + (part * cut.to_step)] = unwritten;
      }
    } else if (widens_) {
      cast<double>(to, static_cast<const float*>(from_) + from, cut, remaining);
    } else {
      cast<float>(to, static_cast<const double*>(from_) + from, cut, remaining);
    }
  }

  std::int64_t count = 1;  // of threads

 private:
  static constexpr int parts = 8;
  static constexpr std::uint32_t unwritten = 0x7FE5A1ED;

  /// Every load comes before the first store, so that they are under way together. `cut` has the
  /// length of a part, and the steps to the next.
  template <class To, class From>
  VIEWBRIDGE_ON_DEVICE void cast(std::int64_t offset, const From* from, Loop cut,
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
      if (part * cut.count >= remaining || is_kept || is_unwritten(values[part])) continue;
      to[part * cut.to_step] = converted;
      if constexpr (sizeof(To) < sizeof(From)) {
        if (overflows(converted, values[part]) && overflow_ != nullptr) *overflow_ = 1;
      }
    }
  }

  template <class Real>
  VIEWBRIDGE_ON_DEVICE static bool is_same(Real a, Real b) {
    return a == b || (a != a && b != b);  // NOLINT(misc-redundant-expression): both are NaN
  }

  VIEWBRIDGE_ON_DEVICE static bool is_unwritten(double /*value*/) { return false; }
  VIEWBRIDGE_ON_DEVICE static bool is_unwritten(float value) {
#ifdef __CUDA_ARCH__
    return __float_as_uint(value) == unwritten;
#else
    std::uint32_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof(bits));
    return bits == unwritten;
#endif
  }

  VIEWBRIDGE_ON_DEVICE static bool overflows(float converted, double value) {
    constexpr float most_float = 0x1.fffffeP+127F;
    constexpr double most_double = 0x1.fffffffffffffP+1023;
    return (converted > most_float && value <= most_double) ||
           (converted < -most_float && value >= -most_double);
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
template <int Capacity>
class StridedCasts {
 public:
#ifndef VIEWBRIDGE_AT_RUN_TIME
  /// False if there is no room for it.
  bool add(const vb_cast& cast) {
    if (size_ == Capacity || loop_count_ + StridedCast::loops_for(cast) > 2 * Capacity)
      return false;
    casts_[size_] = StridedCast(cast, loops_, loop_count_);
    loop_count_ += StridedCast::loops_for(cast);
    count += casts_[size_].count;
    ends_[size_++] = count;
    return true;
  }
#endif

  VIEWBRIDGE_ON_DEVICE void operator()(std::int64_t index) const {
    int which = 0;
    while (index >= ends_[which]) ++which;
    casts_[which](index - ends_[which] + casts_[which].count, loops_);
  }

  std::int64_t count = 0;  // of threads

 private:
  StridedCast casts_[Capacity];
  StridedCast::Loop loops_[2 * Capacity] = {};
  std::int64_t ends_[Capacity] = {};
  int size_ = 0;
  int loop_count_ = 0;
};

/// As many as fit in a kernel's arguments, which CUDA and HIP limit to 4 kB.
using MostCasts = StridedCasts<34>;

}  // namespace viewbridge::detail

#undef VIEWBRIDGE_ON_DEVICE
