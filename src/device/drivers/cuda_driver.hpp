// The few calls into NVIDIA's driver that sharing needs. They never start CUDA: whoever allocated
// the memory already has.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "array/space.hpp"

namespace viewbridge::core::cuda {

/// Whether this process has loaded the driver.
bool is_loaded();

/// Whether the driver is new enough for `order`, which came with CUDA 12.5.
bool can_order();

/// Whether this process sees a single GPU, as one rank of a job usually does.
bool has_one_device();

/// Nothing for memory that CUDA does not know.
std::optional<Location> locate(const void* data);

inline constexpr void* every_stream = nullptr;

/// Work queued on `later` from now on runs after the work now on `earlier`. The host does not wait.
/// `every_stream` includes streams that are not yet created, and those already destroyed.
void order(std::int32_t device, void* later, void* earlier);

/// Waits on the host for all work on the device.
void synchronize(std::int32_t device);

/// The devices whose primary context exists.
std::vector<std::int32_t> active_devices();

}  // namespace viewbridge::core::cuda
