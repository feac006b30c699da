module site_scenes
  use checks
  implicit none

contains

  ! As root.onnx, but 1 more, and with no NaN.
  subroutine routine(x, root)
    real(dp), intent(in) :: x(:, :)
    real(dp), intent(out) :: root(:, :)

    root = sqrt(abs(x)) + 1
  end subroutine routine

  subroutine call_at(site, x, root)
    type(vb_site), intent(in) :: site
    real(dp), target, intent(in) :: x(:, :)
    real(dp), target, intent(inout) :: root(:, :)

    if (site%begin(vb_in(x, "x"), vb_out(root, "root"))) call routine(x, root)
    call site%finish()
  end subroutine call_at

  subroutine recording()
    real(dp), target :: x(4, 3), root(4, 3)
    type(vb_site) :: site
    integer :: step

    call site%record("roots  ")
    do step = 1, 3
      call vb_set_step(10*step, 0.5_dp*step)
      x = step**2
      if (site%begin([vb_in(x(:2, :), "x"), vb_out(root(:2, :), "root"), vb_value("dry", "mode")])) &
        call routine(x(:2, :), root(:2, :))
      call site%finish()
    end do
  end subroutine recording

  subroutine shadow()
    real(dp), target :: x(2, 3), root(2, 3)
    type(vb_site) :: site
    type(vb_tally) :: tally, both

    call site%shadow("root.onnx")
    call site%along(2)
    x = 4
    x(2, 3) = 9
    call call_at(site, x, root)
    call check(all(root == sqrt(x) + 1), "the routine's values")
    call site%tally(tally)
    call check(tally%calls == 1 .and. tally%failures == 0 .and. .not. tally%has_passed, "the counts")
    call check(size(tally%fields) == 1 .and. tally%fields(1)%name == "root", "the fields")
    associate (errors => tally%fields(1)%all, levels => tally%fields(1)%levels)
      call check(errors%count == 6 .and. errors%bias == -1 .and. errors%max_error == 1, "the errors")
      call check(size(levels) == 3 .and. all(levels%count == 2), "the levels")
      call check(levels(2)%worst_call == 1 .and. all(levels(2)%worst_index(:2) == [1, 2]), "the worst")
    end associate
    call check(index(tally%report, "root") > 0 .and. len(tally%fields(1)%fault) > 0, "the report")
    call both%merge(tally%packed//tally%packed)
    call check(both%calls == 2 .and. both%fields(1)%all%count == 12, "two ranks' tallies")
    call both%save("figures.txt")

    call site%shadow("root.onnx")
    call site%tolerance(3.0_dp, "root")
    call site%element_tolerance(1.5_dp, 0.0_dp, "root")
    call call_at(site, x, root)
    call site%tally(tally)
    call check(tally%has_passed, "wide tolerances")
  end subroutine shadow

  subroutine guard()
    real(dp), target :: x(4, 3), root(4, 3)
    type(vb_model) :: model
    type(vb_site) :: site
    type(vb_tally) :: tally
    character(500) :: message
    integer :: row, stat

    call model%open("root.onnx")
    call site%guard(model)
    x = 4
    call call_at(site, x, root)
    call check(all(root == 2), "the model's values")
    x(2, 1) = -4
    call call_at(site, x, root)
    call check(all(root == 3), "a whole call that falls back")

    call site%guard(model)
    call site%by_row(1)
    call site%bounds("x", -10.0_dp, 10.0_dp)
    call site%routine_fills_out()
    call site%limit_fallbacks(0.25_dp, 2)
    x(4, :) = 16
    call check(site%begin(vb_in(x, "x"), vb_out(root, "root")), "rows that fall back")
    call check(all([(site%needs_row(row), row=1, 4)] .eqv. [.false., .true., .false., .true.]), "those rows")
    call routine(x, root)
    call site%finish()
    call check(all(root == spread([2, 3, 2, 5], 2, 3)), "only the bad rows take the routine's values")
    call site%tally(tally)
    call check(tally%rows == 4 .and. tally%failed_rows == 2 .and. len(tally%last_failure) > 0, "the counts")
    if (site%begin(vb_in(x, "x"), vb_out(root, "root"))) call routine(x, root)
    call site%finish(stat, message)
    call check(stat /= 0, "the limit on fallbacks")
  end subroutine guard

  ! The routine skips what the guard does not need, inside a site that takes all its rows.
  subroutine call_under_guard(inner, asks_first)
    type(vb_site), intent(in) :: inner
    logical, intent(in) :: asks_first
    real(dp), target :: x(2, 3), root(2, 3)
    type(vb_site) :: site
    logical :: is_needed(2)
    integer :: row

    x = spread([4, 16], 2, 3)
    root = -1
    call site%guard("root.onnx")
    call site%by_row(1)
    call site%bounds("x", 0.0_dp, 10.0_dp)
    call check(site%begin(vb_in(x, "x"), vb_out(root, "root")), "a row that falls back")
    is_needed = [(site%needs_row(row), row=1, 2)]
    call check(inner%begin(vb_in(x, "x"), vb_out(root, "root")), "the inner site's routine")
    if (.not. asks_first) is_needed = [(site%needs_row(row), row=1, 2)]
    where (spread(is_needed, 2, 3)) root = sqrt(x) + 1
    call inner%finish()
    call site%finish()
    call check(all(root == spread([2, 5], 2, 3)), "the good row keeps the model's values")
  end subroutine call_under_guard

  subroutine recording_under_guard()
    type(vb_site) :: site

    call site%record("roots")
    call call_under_guard(site, asks_first=.true.)
  end subroutine recording_under_guard

  subroutine shadow_under_guard()
    type(vb_site) :: site
    type(vb_tally) :: tally

    call site%shadow("root.onnx")
    call call_under_guard(site, asks_first=.false.)
    call site%tally(tally)
    call check(tally%fields(1)%all%bias == -1, "the error of the good row")
    call guard()  ! which skips rows again
  end subroutine shadow_under_guard

  subroutine guard_from_threads()
    real(dp), allocatable, target :: x(:, :, :), root(:, :, :)
    type(vb_site) :: site
    type(vb_tally) :: tally
    integer :: chunk

    allocate (x(8, 3, 100), root(8, 3, 100), source=4.0_dp)
    x(3, :, ::2) = -4
    call site%guard("root.onnx")
    call site%by_row(1)
    !$omp parallel do num_threads(4)
    do chunk = 1, 100
      call call_at(site, x(:, :, chunk), root(:, :, chunk))
    end do
    call site%tally(tally)
    call check(all(root == merge(3, 2, x < 0)) .and. tally%failed_rows == 50, "each thread's rows")
  end subroutine guard_from_threads

  subroutine site_mistakes()
    type(vb_site) :: site
    character(300) :: message
    integer :: stat
    logical :: needs_routine

    needs_routine = site%begin(stat=stat, errmsg=message)
    call check_error(stat, vb_conversion_error, message, "vb_site: it is not open")
    call check(.not. needs_routine, "a begin that fails")
    call site%guard("missing.onnx", stat, message)
    call check_error(stat, vb_conversion_error, message, "missing.onnx")
    call site%record("physics")
    call site%by_row(1, stat, message)
    call check_error(stat, vb_conversion_error, message, "a site that only records")
    needs_routine = site%begin()
    needs_routine = site%begin(stat=stat, errmsg=message)
    call check_error(stat, vb_conversion_error, message, "Call finish after each begin")
    call site%guard("root.onnx")
    call site%by_row(0, stat, message)
    call check_error(stat, vb_conversion_error, message, "expected an axis from 1 to 8")
    call site%training_range("missing.txt", stat, message)
    call check_error(stat, vb_conversion_error, message, "missing.txt")
    call site%record_fallbacks(" ", stat, message)
    call check_error(stat, vb_conversion_error, message, "a name to record under")
  end subroutine site_mistakes
end module site_scenes
