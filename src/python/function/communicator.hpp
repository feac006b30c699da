// A host's MPI communicator as mpi4py's.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

namespace viewbridge::python {

nb::object communicator_object(const vb_communicator& communicator);

/// Goes before the import of a model, which may import mpi4py into a host that uses MPI.
void prepare_for_mpi();

}  // namespace viewbridge::python
