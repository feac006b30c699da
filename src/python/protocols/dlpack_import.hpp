#pragma once

#include "python/protocols/imported.hpp"

namespace viewbridge::python::dlpack {

/// Takes over the tensor in a capsule.
Imported import_capsule(nb::handle capsule);

/// Reads an object that has `__dlpack__`.
Imported import_object(nb::handle object);

}  // namespace viewbridge::python::dlpack
