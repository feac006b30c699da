// Merges what a shadow or a guard has found on each rank. It needs MPI, and neither Python nor
// Kokkos.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <string>
#include <viewbridge/core/figures.hpp>

namespace viewbridge {

/// The figures of all ranks, on every rank. Each rank of `communicator` has to call this.
inline Figures over_ranks(const Figures& figures, MPI_Comm communicator) {
  MPI_Comm ours = MPI_COMM_NULL;  // so that no message of the host's is taken for one of these
  MPI_Comm_dup(communicator, &ours);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(ours, &rank);
  MPI_Comm_size(ours, &size);

  // Up a binary tree, so that no rank ever holds more than two ranks' text.
  std::string packed = figures.packed();
  int length = 0;
  for (int step = 1; step < size && rank % step == 0; step *= 2) {
    if (rank % (2 * step) != 0) {
      MPI_Send(packed.data(), static_cast<int>(packed.size()), MPI_CHAR, rank - step, 0, ours);
    } else if (rank + step < size) {
      MPI_Status status;
      MPI_Probe(rank + step, 0, ours, &status);
      MPI_Get_count(&status, MPI_CHAR, &length);
      std::string other(static_cast<std::size_t>(length), '\0');
      MPI_Recv(other.data(), length, MPI_CHAR, rank + step, 0, ours, MPI_STATUS_IGNORE);
      packed = Figures::merged(packed.append(other)).packed();
    }
  }
  length = static_cast<int>(packed.size());
  MPI_Bcast(&length, 1, MPI_INT, 0, ours);
  packed.resize(static_cast<std::size_t>(length));
  MPI_Bcast(packed.data(), length, MPI_CHAR, 0, ours);
  MPI_Comm_free(&ours);
  return Figures::merged(packed);
}

}  // namespace viewbridge
