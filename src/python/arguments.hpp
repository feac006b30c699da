// Reads the arguments that describe an array. Each refuses with the value that it got.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>
#include <string>

#include "python/errors.hpp"

namespace viewbridge::python {

/// The `repr` of a value for a message, which stays short whatever the value is.
std::string shown(nb::handle value);

/// The Python number in any library's array of one element. Anything else comes back as it is.
nb::object plain_number(nb::handle value);

/// `expected` is what the message calls it, such as "a size".
std::int64_t read_integer(nb::handle value, const char* expected);

/// An integer or a sequence of them, as a row-major array without memory.
vb_array read_shape(nb::handle shape, vb_dtype dtype);

/// Whatever `numpy.dtype` takes, or PyTorch's dtype.
vb_dtype read_dtype(nb::handle dtype);

/// These take a member of our enumeration or of the `kokkos` module's, or its name.
std::int32_t read_space(nb::handle space);
std::int32_t read_dense_layout(nb::handle layout);

std::optional<std::int64_t> read_device(nb::handle device);

}  // namespace viewbridge::python
