// What NumPy's, CUDA's and SYCL's array interfaces have in common.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/protocols/imported.hpp"

namespace viewbridge::python {

/// Raises AttributeError, since libraries probe for an interface with `hasattr`.
[[noreturn]] void deny_interface(const char* name, const vb_array& array);

/// The version, shape, type, data, and strides in bytes.
nb::dict write_interface(const vb_array& array, int version, const void* data);

/// SYCL's counts its strides in elements, and has an offset.
enum class Unit : std::uint8_t { bytes, elements };

/// The array is in HostSpace until the caller says otherwise.
vb_array read_interface(const char* name, nb::handle interface, Unit unit);

/// `__array_interface__`, whose data may also be a buffer with an offset. NumPy's own reader would
/// allocate for a null pointer, drop a mask, and neither bound nor hold that buffer.
Imported read_numpy_interface(nb::handle object, nb::handle interface);

}  // namespace viewbridge::python
