#pragma once

#include <viewbridge/abi.h>

#include <array>
#include <cstdint>

namespace viewbridge::core {

enum class Vendor : std::uint8_t { none, cuda, hip, sycl };

/// Who can read the memory, and where it is meant to be worked on.
enum class Residence : std::uint8_t { host, pinned, managed, device };

struct SpaceInfo {
  const char* name;
  Vendor vendor;
  Residence residence;
};

/// Indexed by `vb_space`.
inline constexpr std::array<SpaceInfo, 10> spaces{{
    {"HostSpace", Vendor::none, Residence::host},
    {"CudaSpace", Vendor::cuda, Residence::device},
    {"CudaUVMSpace", Vendor::cuda, Residence::managed},
    {"CudaHostPinnedSpace", Vendor::cuda, Residence::pinned},
    {"HIPSpace", Vendor::hip, Residence::device},
    {"HIPManagedSpace", Vendor::hip, Residence::managed},
    {"HIPHostPinnedSpace", Vendor::hip, Residence::pinned},
    {"SYCLDeviceUSMSpace", Vendor::sycl, Residence::device},
    {"SYCLSharedUSMSpace", Vendor::sycl, Residence::managed},
    {"SYCLHostUSMSpace", Vendor::sycl, Residence::pinned},
}};

/// Where some memory is. The work that may touch it is that of one Kokkos, and of one device.
struct Place {
  const vb_runtime* runtime;
  std::int32_t space;
  std::int32_t device;
};

/// What a vendor knows of an address.
struct Location {
  std::int32_t space;
  std::int32_t device;
};

inline Place place_of(const vb_array& array) { return {array.runtime, array.space, array.device}; }

constexpr const SpaceInfo& space_info(std::int32_t space) { return spaces.at(space); }

constexpr bool host_can_read(std::int32_t space) {
  return space_info(space).residence != Residence::device;
}

constexpr bool device_can_read(std::int32_t space) { return space != VB_HOST_SPACE; }

/// Whether a framework should treat the memory as a GPU's.
constexpr bool belongs_to_device(std::int32_t space) {
  return space_info(space).residence >= Residence::managed;
}

constexpr Vendor vendor_of(std::int32_t space) { return space_info(space).vendor; }

/// Another space of the same vendor.
constexpr std::int32_t space_beside(std::int32_t space, Residence residence) {
  std::int32_t found = 0;
  while (vendor_of(found) != vendor_of(space) || space_info(found).residence != residence) ++found;
  return found;
}

constexpr std::int32_t pinned_space_for(std::int32_t space) {
  return space_beside(space, Residence::pinned);
}

constexpr std::int32_t device_space_for(std::int32_t space) {
  return space_beside(space, Residence::device);
}

/// Kokkos's rule for assigning a View in `source` to one in `target`.
constexpr bool is_assignable(std::int32_t target, std::int32_t source) {
  const SpaceInfo& to = space_info(target);
  const SpaceInfo& from = space_info(source);
  return target == source ||
         (to.residence == Residence::host && from.residence == Residence::pinned) ||
         (to.residence == Residence::device && from.residence == Residence::managed &&
          to.vendor == from.vendor);
}

}  // namespace viewbridge::core
