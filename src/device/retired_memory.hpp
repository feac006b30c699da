// CUDA memory that nobody holds any more. The driver waits for the whole device when it frees, so
// that is put off from an array's death, which nobody sees, to the next allocation or fence.
#pragma once

#include <cstddef>
#include <functional>

namespace viewbridge::core {

/// More than this is not kept waiting, since other libraries may need the room.
inline constexpr std::size_t most_retired_bytes = std::size_t{1} << 30U;

/// Calls `free` later, or now with all the others if too much would wait. It spoils no capture.
void retire_memory(std::size_t bytes, std::function<void()> free) noexcept;

void free_retired_memory();

}  // namespace viewbridge::core
