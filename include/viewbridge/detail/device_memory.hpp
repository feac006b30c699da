// What the core cannot do by itself with a GPU's memory, written once for every back end.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <viewbridge/detail/error_text.hpp>
#include <viewbridge/detail/kokkos_internals.hpp>

namespace viewbridge::detail {

/// Copies one element between arrays of equal extents and type, and any strides.
struct StridedCopy {
  vb_array destination;
  vb_array source;

  template <class Word>
  KOKKOS_INLINE_FUNCTION void copy(std::int64_t to, std::int64_t from, int words) const {
    for (int word = 0; word < words; ++word) {
      static_cast<Word*>(destination.data)[(to * words) + word] =
          static_cast<const Word*>(source.data)[(from * words) + word];
    }
  }

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t index) const {
    std::int64_t to = 0;
    std::int64_t from = 0;
    for (int axis = destination.rank - 1; axis >= 0; --axis) {
      const std::int64_t position = index % destination.extents[axis];
      index /= destination.extents[axis];
      to += position * destination.strides[axis];
      from += position * source.strides[axis];
    }
    // A complex number may be aligned only as its parts are.
    const int words = destination.dtype.kind == VB_COMPLEX ? 2 : 1;
    switch (destination.dtype.itemsize / words) {
      case 1:
        return copy<std::uint8_t>(to, from, words);
      case 2:
        return copy<std::uint16_t>(to, from, words);
      case 4:
        return copy<std::uint32_t>(to, from, words);
      default:
        return copy<std::uint64_t>(to, from, words);
    }
  }
};

template <class ExecutionSpace>
struct DeviceMemory {
  using MemorySpace = typename ExecutionSpace::memory_space;

  static const char* allocate(std::size_t bytes, void** data) {
    return error_text_of(
        [&] { *data = Kokkos::kokkos_malloc<MemorySpace>("viewbridge::staging", bytes); });
  }

  static const char* deallocate(void* data) {
    return error_text_of([&] { Kokkos::kokkos_free<MemorySpace>(data); });
  }

  static const char* copy_to_host(void* host, const void* data, std::size_t bytes) {
    return error_text_of([&] { copy_bytes_to_host(ExecutionSpace(), host, data, bytes); });
  }

  static const char* queue_copy(const vb_array* destination, const vb_array* source) {
    return error_text_of([&] {
      std::int64_t count = 1;
      for (int axis = 0; axis < destination->rank; ++axis) count *= destination->extents[axis];
      using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>>;
      Kokkos::parallel_for("viewbridge::copy", Policy(0, count),
                           StridedCopy{*destination, *source});
    });
  }
};

}  // namespace viewbridge::detail
