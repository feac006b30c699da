// What the core cannot do by itself with a GPU's memory, written once for every back end.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <cstdint>
#include <viewbridge/core/error_text.hpp>
#include <viewbridge/core/strided_copy.hpp>
#include <viewbridge/kokkos/device_cast.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>
#include <viewbridge/kokkos/launch.hpp>
#include <viewbridge/kokkos/view_traits.hpp>

namespace viewbridge::detail {

template <class... Spaces>
struct SpaceList {
  static constexpr std::uint32_t bits =
      ((space_of<Spaces>() > VB_HOST_SPACE ? 1U << (space_of<Spaces>() & 31) : 0U) | ...);

  static const char* allocate(std::int32_t space, const char* label, std::size_t bytes,
                              void** data) {
    return error_text_of([&] { (void)(allocate_if<Spaces>(space, label, bytes, data) || ...); });
  }

  static const char* deallocate(std::int32_t space, void* data) {
    return error_text_of([&] { (void)(deallocate_if<Spaces>(space, data) || ...); });
  }

 private:
  template <class Space>
  static bool allocate_if(std::int32_t space, const char* label, std::size_t bytes, void** data) {
    if (space == space_of<Space>()) *data = Kokkos::kokkos_malloc<Space>(label, bytes);
    return space == space_of<Space>();
  }

  template <class Space>
  static bool deallocate_if(std::int32_t space, void* data) {
    if (space == space_of<Space>()) Kokkos::kokkos_free<Space>(data);
    return space == space_of<Space>();
  }
};

template <class ExecutionSpace>
struct DeviceMemory {
  using Spaces = SpaceList<
#ifdef KOKKOS_HAS_SHARED_SPACE
      Kokkos::SharedSpace,
#endif
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
      Kokkos::SharedHostPinnedSpace,
#endif
      typename ExecutionSpace::memory_space>;

  static const char* copy_bytes(const vb_instance* instance, void* to, const void* from,
                                std::size_t bytes) {
    return error_text_of(
        [&] { copy_raw_bytes(working_instance<ExecutionSpace>(instance), to, from, bytes); });
  }

  static const char* queue_copy(const vb_instance* instance, const vb_array* destination,
                                const vb_array* source) {
    return error_text_of([&] {
      const StridedCopy copy(*destination, *source);
      launch<ExecutionSpace>("viewbridge::copy", instance, copy.count, copy);
    });
  }

  static const char* queue_casts(const vb_instance* instance, const vb_cast* casts,
                                 std::size_t count) {
    return error_text_of([&] { launch_casts<ExecutionSpace>(casts, count, instance); });
  }

  static void* default_stream() { return stream_of(ExecutionSpace()); }
};

}  // namespace viewbridge::detail
