// PyTorch's queues on Intel's GPUs.
#pragma once

#include <cstdint>

#include "python/errors.hpp"

namespace viewbridge::python::sycl {

/// `torch.xpu`, or null until PyTorch has started on such a GPU.
nb::object started_xpu();

/// PyTorch counts only the GPUs of one platform, so a tensor has to tell its number for `device`.
void note_xpu_tensor(nb::handle tensor, std::int32_t device);
/// PyTorch's number, or VB_ANY if no tensor has told it.
std::int32_t xpu_index_of(std::int32_t device);

/// On its current GPU, and on each that it has shared a tensor of. In a call with an instance on
/// `device`, only for the current streams.
void wait_for_torch(std::int32_t device);

}  // namespace viewbridge::python::sycl
