// Results that a call must not throw away.
#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

/// Refuses a generator or a coroutine that has not started.
void require_body_ran(nb::handle result);

/// Refuses JAX's arrays, which are how its functions give their work. A number may be a mere
/// diagnostic, unless there is a writable scalar that it may be meant for.
void require_no_jax_arrays(nb::handle result, bool has_writable_scalar);

}  // namespace viewbridge::python
