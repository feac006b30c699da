// Compiles kernels at run time, so that the wheel needs no toolkit and serves every GPU.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "device/drivers/cuda_library.hpp"

namespace viewbridge::cuda {

/// Gives the path of one of NVIDIA's libraries, such as "nvrtc", or an empty string. The bindings
/// set one that knows where Python packages put them.
extern std::string (*find_library)(const char* name);

bool has_compiler();

struct Source {
  std::string text;
  std::vector<std::string> options;
};

/// For an architecture such as "sm_90", from the cache on disk if it is there. It needs no GPU.
std::string machine_code(Source source, const std::string& architecture);

/// A module for `device`, whose context is current. It is never unloaded.
core::cuda::Handle compile(std::int32_t device, const Source& source);

core::cuda::Handle function_in(core::cuda::Handle module, const char* name);

}  // namespace viewbridge::cuda
