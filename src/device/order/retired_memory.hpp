// CUDA memory that nobody holds any more. When the driver frees, it waits for the whole device, and
// no thread can launch meanwhile. So that is put off from an array's death, which nobody sees.
#pragma once

#include <viewbridge/abi.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <vector>

namespace viewbridge::core {

/// More than this waits only for the sake of a stream, since other libraries may need the room.
inline constexpr std::size_t most_retired_bytes = std::size_t{1} << 30U;

/// Calls `free` later. Only until the first call with an instance may it free too much at once.
void retire_memory(std::size_t bytes, std::function<void()> free) noexcept;

/// Takes over a count of a Kokkos allocation if it is the last. Kokkos cannot ask for the room
/// back, so more than `most_retired_bytes` of these wait only for the sake of a capture.
bool try_to_retire(const vb_runtime& runtime, void* allocation) noexcept;

std::size_t retired_bytes();
void free_retired_memory();
void free_before_finalize() noexcept;

/// Set by the linear algebra, whose dead results wait in a pool of the driver's.
extern std::atomic<void (*)()> free_pooled_results;

/// That, and the retired memory. It may wait for the whole device.
void free_dead_memory();

/// Whether what waits for the next call on its stream has to go some other way. A host that keeps
/// making streams never comes back to them, and nothing can wait for one that may be destroyed.
template <class Dead>
bool has_abandoned_streams(const std::vector<Dead>& all) {
  constexpr std::size_t most_streams = 64;
  constexpr std::size_t least_counted = std::size_t{1} << 20U;  // which also bounds their number
  std::set<std::uint64_t> streams;
  std::size_t bytes = 0;
  for (const Dead& one : all) {
    streams.insert(one.stream);
    bytes += std::max(one.bytes, least_counted);
  }
  return streams.size() > most_streams && bytes > most_retired_bytes;
}

}  // namespace viewbridge::core
