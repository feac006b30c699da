// Reads any array, through the best protocol that it has.
#pragma once

#include "python/protocols/imported.hpp"

namespace viewbridge::python {

/// Whether an overload that takes a View should claim `object`. A NumPy scalar is a number.
bool is_array(nb::handle object);

/// Never copies. A tensor is detached.
Imported import_array(nb::handle object);

/// `object` itself if it is a View.
nb::object as_view(nb::handle object);

}  // namespace viewbridge::python
