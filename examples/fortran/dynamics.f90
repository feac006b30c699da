! A ring of columns, shared out over the ranks, with a steady wind and a wave of forcing.
module dynamics
  use mpi_f08
  use physics, only: dp, nlev, saturation
  implicit none

  integer, parameter :: all_columns = 100, calm_steps = 200
  real(dp), parameter :: dt = 1800
  integer, protected :: rank, ranks, ncol, first

contains

  ! Column 0 is the last of the rank upwind.
  subroutine start(t, q)
    real(dp), allocatable, intent(out) :: t(:, :), q(:, :)
    integer :: k

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    first = rank*all_columns/ranks
    ncol = (rank + 1)*all_columns/ranks - first
    allocate (t(0:ncol, nlev), q(0:ncol, nlev))
    t(:, :) = spread([(climate(k), k=1, nlev)], 1, ncol + 1)
    q(:, :) = 0.7_dp*saturation(t)
  end subroutine start

  pure real(dp) function climate(k)
    integer, intent(in) :: k

    climate = 235 + 5*k
  end function climate

  ! From -1 to 1, with that many crests around the ring.
  pure real(dp) function wave(column, crests, shift)
    integer, intent(in) :: column, crests, shift

    wave = abs(4*real(modulo(crests*column + shift, all_columns), dp)/all_columns - 2) - 1
  end function wave

  subroutine advect(field)
    real(dp), intent(inout) :: field(0:, :)
    real(dp) :: edge(nlev)

    edge = field(ncol, :)
    call MPI_Sendrecv_replace(edge, nlev, MPI_DOUBLE_PRECISION, modulo(rank + 1, ranks), 0, &
                              modulo(rank - 1, ranks), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    field(0, :) = edge
    field(1:, :) = 0.7_dp*field(1:, :) + 0.3_dp*field(:ncol - 1, :)
  end subroutine advect

  ! After the calm steps, a heat wave takes a few columns beyond anything that came before.
  subroutine move_and_force(step, t, q)
    integer, intent(in) :: step
    real(dp), intent(inout) :: t(0:, :), q(0:, :)
    real(dp) :: warmth, humidity
    integer :: i, k

    call advect(t)
    call advect(q)
    do k = 1, nlev
      do i = 1, ncol
        warmth = climate(k) + 6*wave(first + i, 1, step)
        if (step > calm_steps .and. abs(first + i - 50) < 4) warmth = warmth + 30
        humidity = 0.8_dp + 0.4_dp*wave(first + i, 3, 5*k - 2*step)
        t(i, k) = t(i, k) + 0.2_dp*(warmth - t(i, k))
        q(i, k) = q(i, k) + 0.2_dp*(humidity*saturation(t(i, k)) - q(i, k))
      end do
    end do
  end subroutine move_and_force

  ! Writes the columns of all ranks in order.
  subroutine write_and_stop(path, t, q)
    character(*), intent(in) :: path
    real(dp), intent(in) :: t(0:, :), q(0:, :)
    real(dp) :: mine(2*nlev, ncol), state(2*nlev, all_columns)
    integer :: starts(0:ranks), at, unit

    mine(:nlev, :) = transpose(t(1:, :))
    mine(nlev + 1:, :) = transpose(q(1:, :))
    starts = [(2*nlev*(at*all_columns/ranks), at=0, ranks)]
    call MPI_Gatherv(mine, size(mine), MPI_DOUBLE_PRECISION, state, starts(1:) - starts(:ranks - 1), &
                     starts, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD)
    if (rank == 0) then
      open (newunit=unit, file=path, access="stream", status="replace")
      write (unit) state
      close (unit)
      print "(a, i0, a, f12.8, a)", "ranks: ", ranks, ", mean temperature: ", sum(state(:nlev, :))/(nlev*all_columns), " K"
    end if
    call MPI_Finalize()
  end subroutine write_and_stop
end module dynamics
