// Reads PyTorch's tensors, of which DLPack alone says too little.
#pragma once

#include "python/protocols/imported.hpp"

namespace viewbridge::python {

/// Imports nothing.
bool is_tensor(nb::handle object);

/// With `to_keep`, a later `resize_` that would free the memory raises instead, on the CPU.
Imported import_tensor(nb::handle tensor, bool to_keep);

}  // namespace viewbridge::python
