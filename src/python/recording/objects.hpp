// Describes Python's objects to a recording.
#pragma once

#include "python/errors.hpp"
#include "record/entry.hpp"

namespace viewbridge::python {

/// A result may also be a dataclass, or a dict with any keys. An argument may not, since replay
/// could not make it again.
void add_object(record::Entry& entry, nb::handle object);

}  // namespace viewbridge::python
