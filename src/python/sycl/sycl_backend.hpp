#pragma once

#include "device/backend.hpp"

namespace viewbridge::python::sycl {

/// USM memory through dpctl, with dpnp for strided copies. It imports them on first use.
core::NativeBackend& backend();

}  // namespace viewbridge::python::sycl
