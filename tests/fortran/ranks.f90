! Passes a communicator of each of MPI's two modules to Python.
subroutine pass_world(model)
  use mpi, only: MPI_COMM_WORLD
  use viewbridge
  implicit none
  type(vb_model), intent(in) :: model

  call model%run(vb_comm(MPI_COMM_WORLD), vb_value(2))
end subroutine pass_world

program ranks
  use mpi_f08
  use viewbridge
  implicit none
  external :: pass_world
  type(vb_model) :: model
  type(MPI_Comm) :: alone
  character(200) :: message
  integer :: rank, stat

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_split(MPI_COMM_WORLD, rank, 0, alone)
  call model%open("mpi_model:count_ranks")
  call pass_world(model)
  call model%run(vb_value(1, "size"), vb_comm(alone, "ranks"))
  call MPI_Finalize()
  call model%run(vb_comm(alone), vb_value(1), stat=stat, errmsg=message)
  if (stat == 0 .or. index(message, "MPI is not running") == 0) error stop "a call after the end"
end program ranks
