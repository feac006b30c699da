// Compiles kernels at run time, so that the wheel needs no toolkit and serves every GPU.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/cuda_library.hpp"

namespace viewbridge::cuda {

/// Gives the path of one of NVIDIA's libraries, such as "nvrtc", or an empty string. The bindings
/// set one that knows where Python packages put them.
inline std::string (*find_library)(const char* name) = nullptr;

bool has_compiler();

/// A module for `device`, whose context is current. It is never unloaded.
core::cuda::Handle compile(std::int32_t device, const char* source,
                           std::vector<std::string> options);

core::cuda::Handle function_in(core::cuda::Handle module, const char* name);

}  // namespace viewbridge::cuda
