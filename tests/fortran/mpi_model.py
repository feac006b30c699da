from mpi4py import MPI


def count_ranks(ranks, size):
    assert ranks.allreduce(1) == size
    assert MPI.COMM_WORLD.Get_errhandler() == MPI.ERRORS_ARE_FATAL
    print(f"{size} ranks\n", end="")
