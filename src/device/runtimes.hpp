// The copies of Kokkos that have attached to this process.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <vector>

namespace viewbridge::core {

inline bool is_live(const vb_runtime* runtime) {
  return runtime != nullptr && runtime->is_initialized() != 0;
}

inline bool has_gpu_space(const vb_runtime* runtime, std::int32_t space) {
  return runtime != nullptr && ((runtime->gpu_spaces >> space) & 1U) != 0;
}

/// Oldest first. Libraries that share one Kokkos each have an entry.
std::vector<const vb_runtime*> attached_runtimes();

/// Initializes `runtime` too, between `initialize` and `finalize`.
void attach(const vb_runtime& runtime);

/// The first initialized Kokkos that has `space`, or null.
const vb_runtime* runtime_with(std::int32_t space);

/// These return whether they changed anything. `device` is VB_ANY unless the arguments name one.
bool initialize(std::vector<std::string> arguments, std::int32_t device);
/// Unless `owns_every_runtime`, a Kokkos that someone else initialized is left running.
bool finalize(bool owns_every_runtime);

bool is_initialized();
bool is_finalized();

/// The device that was named to `initialize`, or VB_ANY.
std::int32_t requested_device();

}  // namespace viewbridge::core
