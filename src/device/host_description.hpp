// Checks what a host says about raw memory, where no View's type vouches for it.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

namespace viewbridge::core {

void require_known_dtype(vb_dtype dtype);
void require_known_space(std::int32_t space);

/// Strides count elements, and null means row-major. `runtime` may be null.
vb_array describe_for_host(const vb_runtime* runtime, const void* data, vb_dtype dtype,
                           std::int32_t space, std::int32_t rank, const std::int64_t* extents,
                           const std::int64_t* strides);

}  // namespace viewbridge::core
