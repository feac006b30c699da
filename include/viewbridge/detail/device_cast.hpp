// The kernel that stages doubles as floats and back, written once for every back end.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstdint>

namespace viewbridge::detail {

/// Converts one element between arrays of float and double with equal extents and any strides.
class StridedCast {
 public:
  StridedCast(const vb_array& destination, const vb_array& source, bool only_changes)
      : to_(destination.data),
        from_(source.data),
        rank_(destination.rank),
        widens_(destination.dtype.itemsize == sizeof(double)),
        only_changes_(only_changes) {
    for (int step = 0; step < rank_; ++step) {
      const int axis = rank_ - 1 - step;
      loops_[step] = {destination.extents[axis], destination.strides[axis], source.strides[axis]};
      count *= destination.extents[axis];
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    std::int64_t to = 0;
    std::int64_t from = 0;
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
      to += (index - (outer * loop.count)) * loop.to_step;
      from += (index - (outer * loop.count)) * loop.from_step;
      index = outer;
    }
    if (widens_) {
      cast(static_cast<double*>(to_)[to], static_cast<const float*>(from_)[from]);
    } else {
      cast(static_cast<float*>(to_)[to], static_cast<const double*>(from_)[from]);
    }
  }

  std::int64_t count = 1;

 private:
  struct Loop {
    std::int64_t count;
    std::int64_t to_step;
    std::int64_t from_step;
  };

  template <class To, class From>
  KOKKOS_INLINE_FUNCTION void cast(To& to, From from) const {
    if (!only_changes_ || static_cast<From>(to) != from) to = static_cast<To>(from);
  }

  void* to_;
  const void* from_;
  Loop loops_[VB_MAX_RANK] = {};  // the fastest first
  int rank_;
  bool widens_;
  bool only_changes_;
};

}  // namespace viewbridge::detail
