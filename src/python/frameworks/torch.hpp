// What a call needs of PyTorch, beyond its tensors.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/errors.hpp"

namespace viewbridge::python {

/// Turns PyTorch's gradient recording on or off for this thread, and returns the previous setting.
bool exchange_grad_mode(bool enabled);

/// How many in-place operations PyTorch has seen on the tensor and its views.
std::int64_t version_of(nb::handle tensor);
/// Adds one, so that autograd refuses whatever it saved of the tensor.
void count_write(nb::handle tensor);

/// Where its elements are now.
vb_array describe_tensor(nb::handle tensor);

}  // namespace viewbridge::python
