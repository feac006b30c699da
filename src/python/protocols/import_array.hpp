// Reads any array, through the best protocol that it has.
#pragma once

#include "python/protocols/imported.hpp"

namespace viewbridge::python {

bool has_dlpack(nb::handle object);

/// Whether an overload that takes a View should claim `object`. A NumPy scalar is a number.
bool is_array(nb::handle object);

/// Never copies. A tensor is detached.
Imported import_array(nb::handle object);

/// The same, for memory that the core is about to read or write.
Imported import_to_copy(nb::handle object);

/// The same, for memory that is held past this moment. Where the memory came from a View, the
/// result has that View's allocation and owner.
Imported import_to_keep(nb::handle object);

/// `object` itself if it is a plain View.
nb::object as_view(nb::handle object);

/// Whether its library reuses freed memory in the order of the stream that it was made on.
bool is_freed_in_stream_order(nb::handle object);

}  // namespace viewbridge::python
