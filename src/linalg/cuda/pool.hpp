// GPU memory in stream order, so that neither allocating nor freeing makes the host wait.
// The device's context is current.
#pragma once

#include <cstddef>
#include <cstdint>

#include "device/backend.hpp"
#include "device/cuda/driver.hpp"
#include "device/memory/buffer.hpp"

namespace viewbridge::cuda {

/// Our own, since the settings of the device's default pool belong to the program. The benchmarks
/// read its peak.
[[gnu::visibility("default")]] Handle pool_of(std::int32_t device);

/// Throws OutOfMemory.
void* allocate_on_stream(std::int32_t device, std::size_t bytes, Handle stream);
void free_on_stream(void* data, Handle stream) noexcept;

/// For a stream that is being captured. The graph holds it too.
core::Buffer allocate_for_graph(std::int32_t device, std::size_t bytes, Handle stream);

/// For a result, which any stream may go on to use.
core::Memory allocate_shared(std::int32_t device, std::size_t bytes, Handle stream);

}  // namespace viewbridge::cuda
