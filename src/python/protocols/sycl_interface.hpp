// Version 1 of the SYCL USM array interface.
#pragma once

#include "python/protocols/imported.hpp"

namespace viewbridge::python {

nb::object export_sycl_interface(nb::handle view);
/// dpctl's object for all the bytes of a View, which it holds. Orders nothing.
nb::object usm_memory_of(nb::handle bytes, nb::handle queue);

Imported import_sycl_interface(nb::handle object, nb::handle interface);

/// Asks dpctl which kind of USM memory `array` is in, on its device.
void refine_sycl_space(vb_array& array);

}  // namespace viewbridge::python
