// What a call needs of JAX, beyond its arrays.
#pragma once

#include <viewbridge/abi.h>

#include "device/order/ordering.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// Whether the strides and the address are ones that every JAX computation takes as they are.
bool jax_can_share(const vb_array& array);

/// Makes the device of `array` JAX's default, until `__exit__` is called on the result.
nb::object enter_jax_device(nb::handle array);

/// Waits for the arrays in any nest of containers.
void wait_for_jax(nb::handle arrays);
/// Waits for everything that JAX computes on that side.
void wait_for_all_of_jax(core::Side side);

}  // namespace viewbridge::python
