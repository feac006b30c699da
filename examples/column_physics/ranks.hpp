// The little of MPI that the host needs, or one rank where there is no MPI.
#pragma once

#ifdef WITH_MPI
#include <mpi.h>

struct Ranks {
  Ranks() {
    MPI_Init(nullptr, nullptr);
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &size);
  }

  /// No destructor does these: after an error, finalizing would wait for the other ranks.
  void finalize() { MPI_Finalize(); }
  void abort() const { MPI_Abort(communicator, 1); }

  double sum(double value) const {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, communicator);
    return value;
  }

  MPI_Comm communicator{};
  int rank = 0;
  int size = 1;
};
#else
struct Ranks {
  void finalize() {}
  void abort() const {}
  double sum(double value) const { return value; }

  int rank = 0;
  int size = 1;
};
#endif
