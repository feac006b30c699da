// A host's own CUDA stream in the place of a Kokkos instance.
#pragma once

#include <viewbridge/abi.h>

#include <optional>

namespace viewbridge::library {

/// Nothing for a null stream, or in a process without CUDA, where OpenACC has fallen back on the
/// host.
std::optional<vb_instance> instance_for(void* stream, const vb_call& call);

}  // namespace viewbridge::library
