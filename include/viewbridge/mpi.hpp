// Opt-in, because it needs MPI.
#pragma once

#include <dlfcn.h>
#include <mpi.h>

#include <viewbridge/process/loader.hpp>
#include <viewbridge/viewbridge.hpp>

namespace viewbridge {

/// An mpi4py communicator over `communicator`, which stays the host's to free.
///
/// It takes a call, because `MPI_Comm` is a plain integer in MPICH and its kin.
inline Object to_mpi4py(MPI_Comm communicator) {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_started == 0 || has_ended != 0) {
    throw ConversionError(
        "to_mpi4py: MPI is not running. Call it between MPI_Init and MPI_Finalize.");
  }
  char version[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(version, &length);
  // mpi4py's wheels use an MPI whose symbols are global, and otherwise load one of their own.
  detail::reopen_library_of(reinterpret_cast<const void*>(&PMPI_Get_library_version), RTLD_GLOBAL);
  return Function("viewbridge._mpi", "communicator")
      .call<Object>(MPI_Comm_c2f(communicator), static_cast<const char*>(version));
}

}  // namespace viewbridge
