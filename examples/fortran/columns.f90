! A column model whose moist physics is recorded, shadowed, or replaced under a guard.
! Usage: columns record|shadow|guard OUTPUT [MODEL]
program columns
  use dynamics, only: calm_steps, dt, move_and_force, ncol, rank, start, write_and_stop
  use physics, only: dp, moist_physics, nlev
  use viewbridge
  implicit none

  type(vb_site) :: site
  real(dp), allocatable, target :: t(:, :), q(:, :), heating(:, :), moistening(:, :)
  character(256) :: stage, output, model
  integer :: step

  call get_command_argument(1, stage)
  call get_command_argument(2, output)
  call get_command_argument(3, model)
  call start(t, q)
  allocate (heating(ncol, nlev), moistening(ncol, nlev))

  if (stage == "record") call site%record("moist_physics")
  if (stage == "shadow") call site%shadow(model)
  if (stage == "guard") call site%guard(model)
  if (stage == "guard") call site%by_row(1)
  if (stage == "guard") call site%training_range("range.txt")

  do step = 1, calm_steps + merge(50, 0, stage == "guard")
    call move_and_force(step, t, q)
    if (site%begin(vb_in(t(1:, :), "t"), vb_in(q(1:, :), "q"), vb_out(heating, "heating"), &
                   vb_out(moistening, "moistening"))) call moist_physics(t(1:, :), q(1:, :), heating, moistening)
    call site%finish()
    t(1:, :) = t(1:, :) + dt*heating
    q(1:, :) = q(1:, :) + dt*moistening
  end do

  if (stage == "shadow") call save_figures()
  call write_and_stop(trim(output), t, q)

contains

  ! For `python -m viewbridge figures`, which merges the ranks' files.
  subroutine save_figures()
    type(vb_tally) :: tally
    character(40) :: path

    write (path, "('shadow.', i0, '.txt')") rank
    call site%tolerance(0.2_dp)
    call site%tally(tally)
    call tally%save(path)
  end subroutine save_figures
end program columns
