/* An MPI communicator as an argument, for C and C++. It needs MPI, and neither Python nor Kokkos.
 */
#ifndef VIEWBRIDGE_COMMUNICATOR_H
#define VIEWBRIDGE_COMMUNICATOR_H

#include <mpi.h>
#include <viewbridge/abi.h>

/** A communicator that a Python function gets as mpi4py's, and that stays the host's to free. C++
 * passes the result as it is, and C passes its address as a VB_COMMUNICATOR_ARGUMENT.
 *
 * It takes a call, because `MPI_Comm` is a plain integer in MPICH and its kin. */
static inline struct vb_communicator vb_comm(MPI_Comm communicator) {
  struct vb_communicator made = {0, (void (*)(void))PMPI_Get_library_version};
  made.handle = (int32_t)MPI_Comm_c2f(communicator);
  return made;
}

#endif /* VIEWBRIDGE_COMMUNICATOR_H */
