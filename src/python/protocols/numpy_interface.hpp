// NumPy's own arrays, and the interfaces that it defines.
#pragma once

#include "python/protocols/imported.hpp"

namespace viewbridge::python {

nb::object export_numpy_interface(nb::handle view);

Imported import_ndarray(nb::handle array);

/// Whether `object` has the buffer protocol, `__array_interface__` or `__array_struct__`.
bool has_host_interface(nb::handle object);
Imported import_host_interface(nb::handle object);

/// Through `__array__`, which has to promise that it does not copy.
Imported import_array_method(nb::handle object);

}  // namespace viewbridge::python
