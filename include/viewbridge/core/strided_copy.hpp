// The kernel that copies between any strides. The host's Kokkos compiles it for any back end, and
// hipRTC compiles this same text where there is no Kokkos.
#pragma once

#ifndef VIEWBRIDGE_AT_RUN_TIME
#include <viewbridge/abi.h>

#include <cstdint>
#endif

#if defined(__CUDACC__) || defined(__HIPCC__) || defined(__HIP__)
#define VIEWBRIDGE_COPY_FUNCTION __host__ __device__
#else
#define VIEWBRIDGE_COPY_FUNCTION
#endif

namespace viewbridge::detail {

/// Copies one element between arrays of equal extents and type.
class StridedCopy {
 public:
#ifndef VIEWBRIDGE_AT_RUN_TIME
  // A complex number may be aligned only as its parts are.
  StridedCopy(const vb_array& destination, const vb_array& source)
      : to_(destination.data),
        from_(source.data),
        rank_(destination.rank),
        words_(destination.dtype.kind == VB_COMPLEX ? 2 : 1),
        word_bytes_(destination.dtype.itemsize / words_) {
    for (int axis = 0; axis < rank_; ++axis) {
      axes_[axis] = {destination.extents[axis], destination.strides[axis], source.strides[axis]};
      count *= destination.extents[axis];
    }
  }
#endif

  VIEWBRIDGE_COPY_FUNCTION void operator()(std::int64_t index) const {
    std::int64_t to = 0;
    std::int64_t from = 0;
    for (int axis = rank_ - 1; axis >= 0; --axis) {
      const std::int64_t position = index % axes_[axis].extent;
      index /= axes_[axis].extent;
      to += position * axes_[axis].to_step;
      from += position * axes_[axis].from_step;
    }
    switch (word_bytes_) {
      case 1:
        return copy<std::uint8_t>(to, from);
      case 2:
        return copy<std::uint16_t>(to, from);
      case 4:
        return copy<std::uint32_t>(to, from);
      default:
        return copy<std::uint64_t>(to, from);
    }
  }

  std::int64_t count = 1;  // of threads

 private:
  struct Axis {
    std::int64_t extent;
    std::int64_t to_step;
    std::int64_t from_step;
  };

  template <class Word>
  VIEWBRIDGE_COPY_FUNCTION void copy(std::int64_t to, std::int64_t from) const {
    for (int word = 0; word < words_; ++word) {
      static_cast<Word*>(to_)[(to * words_) + word] =
          static_cast<const Word*>(from_)[(from * words_) + word];
    }
  }

  void* to_;
  const void* from_;
  int rank_;
  int words_;
  int word_bytes_;
  Axis axes_[VB_MAX_RANK] = {};
};

}  // namespace viewbridge::detail

#undef VIEWBRIDGE_COPY_FUNCTION
