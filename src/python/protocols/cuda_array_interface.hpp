// Version 3 of the CUDA array interface.
#pragma once

#include "python/protocols/imported.hpp"

namespace viewbridge::python {

/// Raises AttributeError for memory that CUDA cannot read, since libraries probe with `hasattr`.
nb::object export_cuda_array_interface(nb::handle view);

Imported import_cuda_array_interface(nb::handle object, nb::handle interface);

}  // namespace viewbridge::python
