// What a call needs of PyTorch, beyond its tensors.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/errors.hpp"

namespace viewbridge::python {

/// How many in-place operations PyTorch has seen on the tensor and its views.
std::int64_t version_of(nb::handle tensor);
/// Adds one, so that autograd refuses whatever it saved of the tensor.
void count_write(nb::handle tensor);

/// Whether it surely still has the type and the elements of `array`. This is the quick test.
bool tensor_shows(nb::handle tensor, const vb_array& array);
/// Where its elements are now.
vb_array describe_tensor(nb::handle tensor);

}  // namespace viewbridge::python
