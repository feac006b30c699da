#pragma once

#include "python/errors.hpp"

namespace viewbridge::python::dlpack {

/// The capsule for `View.__dlpack_c_exchange_api__`.
nb::object make_exchange_capsule();

}  // namespace viewbridge::python::dlpack
