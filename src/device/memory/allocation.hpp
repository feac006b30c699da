// New memory in any space.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>
#include <string>

#include "device/backend.hpp"

namespace viewbridge::core {

inline constexpr Place host_place{nullptr, VB_HOST_SPACE, 0};

/// This loads the vendor's driver, but creates no context.
bool is_available(std::int32_t space);

/// Where to allocate in `space`. Refuses a space or a device that is not there.
Place choose_place(std::int32_t space, std::optional<std::int64_t> device = std::nullopt);

/// An array and the memory under it.
struct Allocation {
  vb_array array;
  Memory memory;
};

enum class Contents : std::uint8_t { undefined, zeros };

/// Writable memory with the type, extents and strides of `pattern`. Throws OutOfMemory.
Allocation allocate(const vb_array& pattern, const Place& place, const std::string& label,
                    Contents contents = Contents::undefined);

}  // namespace viewbridge::core
