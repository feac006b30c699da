// The kernel that stages doubles as floats and back, written once for every back end.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cfloat>
#include <cstddef>
#include <cstdint>

namespace viewbridge::detail {

/// Converts between arrays of float and double with equal extents and any strides.
///
/// One load for each thread is too few to keep a GPU's memory busy. So the longest axis is cut into
/// parts, and a thread takes an element of each: neighbouring threads still read neighbours.
class StridedCast {
 public:
  StridedCast() = default;
  explicit StridedCast(const vb_cast& cast)
      : to_(cast.destination.data),
        from_(cast.source.data),
        reference_(cast.reference),
        overflow_(cast.overflow),
        rank_(cast.destination.rank),
        widens_(cast.destination.dtype.itemsize == sizeof(double)),
        only_changes_(cast.only_changes != 0) {
    const vb_array& destination = cast.destination;
    const vb_array& source = cast.source;
    loops_[0].count = 1;  // for a scalar
    for (int step = 0; step < rank_; ++step) {
      const int axis = rank_ - 1 - step;
      loops_[step] = {destination.extents[axis], destination.strides[axis], source.strides[axis]};
      if (loops_[step].count > loops_[longest_].count) longest_ = step;
    }
    Loop& longest = loops_[longest_];
    length_ = longest.count;
    longest.count = (length_ + parts - 1) / parts;
    part_ = {longest.count, longest.count * longest.to_step, longest.count * longest.from_step};
    for (int step = 0; step < rank_; ++step) count *= loops_[step].count;
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    std::int64_t to = 0;
    std::int64_t from = 0;
    std::int64_t remaining = length_;
    // A fixed bound lets the loop unroll, and a GPU divides 32 bits several times faster than 64.
    for (int step = 0; step < VB_MAX_RANK; ++step) {
      if (step >= rank_) break;
      const Loop loop = loops_[step];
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
    if (widens_) {
      cast<double>(to, static_cast<const float*>(from_) + from, remaining);
    } else {
      cast<float>(to, static_cast<const double*>(from_) + from, remaining);
    }
  }

  std::int64_t count = 1;  // of threads

 private:
  static constexpr int parts = 4;

  struct Loop {
    std::int64_t count;
    std::int64_t to_step;
    std::int64_t from_step;
  };

  /// Every load comes before the first store, so that they are under way together.
  template <class To, class From>
  KOKKOS_INLINE_FUNCTION void cast(std::int64_t offset, const From* from,
                                   std::int64_t remaining) const {
    To* const to = static_cast<To*>(to_) + offset;
    const To* const compared = static_cast<const To*>(only_changes_ ? to_ : reference_);
    From values[parts] = {};
    To held[parts] = {};
    for (int part = 0; part < parts; ++part) {
      if (part * part_.count >= remaining) continue;
      values[part] = from[part * part_.from_step];
      if (compared != nullptr) held[part] = compared[offset + (part * part_.to_step)];
    }
    for (int part = 0; part < parts; ++part) {
      const auto converted = static_cast<To>(values[part]);
      const bool is_kept = only_changes_ ? is_same(static_cast<From>(held[part]), values[part])
                                         : compared != nullptr && is_same(held[part], converted);
      if (part * part_.count >= remaining || is_kept) continue;
      to[part * part_.to_step] = converted;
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
  Loop loops_[VB_MAX_RANK] = {};  // the fastest first
  Loop part_{};                   // the length of a part, and the steps to the next
  std::int64_t length_ = 1;       // of the whole axis
  int longest_ = 0;
  int rank_ = 0;
  bool widens_ = false;
  bool only_changes_ = false;
};

/// Several of them in one launch, since a GPU idles for a few microseconds between two.
class StridedCasts {
 public:
  bool is_full() const { return size_ == capacity; }

  void add(const StridedCast& cast) {
    casts_[size_] = cast;
    count += cast.count;
    ends_[size_++] = count;
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    int which = 0;
    while (index >= ends_[which]) ++which;
    casts_[which](index - ends_[which] + casts_[which].count);
  }

  std::int64_t count = 0;  // of threads

 private:
  static constexpr int capacity = 6;  // a kernel's arguments may be limited to 2 kB

  StridedCast casts_[capacity];
  std::int64_t ends_[capacity] = {};
  int size_ = 0;
};

template <class ExecutionSpace>
void launch_casts(const vb_cast* all, std::size_t count) {
  // Without the hint, CUDA passes a large functor through a buffer, for which the host waits.
  using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>,
                                     Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  for (std::size_t next = 0; next < count;) {
    StridedCasts casts;
    for (; next < count && !casts.is_full(); ++next) casts.add(StridedCast(all[next]));
    Kokkos::parallel_for("viewbridge::cast", Policy(0, casts.count), casts);
  }
}

}  // namespace viewbridge::detail
