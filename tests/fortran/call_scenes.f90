module call_scenes
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use, intrinsic :: iso_c_binding, only: c_intptr_t, c_null_char
  use checks
  implicit none

contains

  subroutine values_and_names()
    character(40) :: padded
    character(1000), target :: long
    real(dp), target :: t(2)
    real(dp) :: total
    type(vb_model) :: model

    padded = " two words"
    long = repeat("x", 700)
    t = [1, 2]
    call check_in_python("repr(a) == ""(0.5, 0.1, -3, 1099511627776, True, ' two words', '', 'c')""", &
                         [vb_value(0.5_real32), vb_value(0.1_dp), vb_value(-3), vb_value(2_int64**40), &
                          vb_value(.true.), vb_value(padded), vb_value("  "), vb_value("c"//c_null_char)])
    padded = "dt"
    call check_in_python("a == ('x' * 700, 1) and list(named) == ['t', 'dt', 's'] and named['s'] == 'on'", &
                         [vb_in(long), vb_value(1, " "), vb_in(t, "t"), vb_value(2, padded), &
                          vb_value("on", name="s")])
    call check_refusal(vb_value(long(:232), "s"), "expected a string and its name to have 232 characters at most")
    call check_refusal(vb_in(t, long), "expected a name of 96 characters at most")
    call check_in_python("named == {'x' * 96: 'x' * 136}", [vb_value(long(:136), long(:96))])

    padded = "  numpy:sum"
    call model%open(padded)
    call model%run(vb_in(t), result=total)
    call check(total == 3, "a result")
    call model%run(vb_in(t), result=total, stream=0_c_intptr_t)  ! as OpenACC gives without a GPU
    call check(total == 3, "a result with a stream")
  end subroutine values_and_names

  subroutine many_arguments()
    real(dp), target :: x(100)
    real(dp) :: total
    type(vb_argument) :: list(100), v
    type(vb_model) :: add
    integer :: at

    call add%open("fortran_models:add")
    v = vb_value(1)
    call add%run(v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, &
                 v, v, vb_value(100), result=total)
    call check(total == 131, "32 arguments")
    call add%run(result=total)
    call check(total == 0, "no arguments")
    do at = 1, size(x)
      list(at) = vb_in(x(at:at))
    end do
    x = [(at, at=1, 100)]  ! a kept argument still shares its array
    call add%run(list, result=total)
    call check(total == 5050, "an array of arguments")
    call add%run(list(2::2), result=total)
    call check(total == 2550, "a section of arguments")
    call check_refusal(transfer(repeat(" ", storage_size(v)/8), v), "it was never set")
  end subroutine many_arguments

  subroutine errors()
    type(vb_model) :: model
    character(2000) :: message
    character(8) :: short
    real(dp), target :: x(2, 3), y(2, 3)
    integer :: stat

    call model%run(stat=stat, errmsg=message)
    call check_error(stat, vb_conversion_error, message, "vb_model: it is not open")
    message = "untouched"
    call model%open("root.onnx", stat, message)
    call check(stat == 0 .and. message == "untouched", "success leaves errmsg alone")
    call model%open("missing.onnx", stat, message)
    call check_error(stat, vb_conversion_error, message, "missing.onnx")
    x = 4
    call model%run(vb_in(x), vb_out(y), stat=stat)
    call check(stat == 0 .and. all(y == 2), "a failed open keeps the model")
    call model%run(vb_in(x(:, :2)), vb_out(y), stat=stat, errmsg=short)
    call check(stat == vb_conversion_error .and. short == "root.onn", "errmsg is cut to its length")

    call model%open("fortran_models:fail")
    call model%run(stat=stat, errmsg=message)
    call check_error(stat, vb_python_error, message, "ValueError: too cold")
    call check_error(stat, vb_python_error, message, "Traceback")
  end subroutine errors

  subroutine error_without_stat()
    type(vb_model) :: model
    character(100) :: message

    call model%open("fortran_models:fail")
    call model%run(errmsg=message)
    print *, "went on"
  end subroutine error_without_stat

  ! The models divide by zero and take roots of negative numbers. Only the host's own division traps.
  subroutine traps()
    real(dp), target :: x(1, 3), y(1, 3)
    real(dp), volatile :: zero
    type(vb_model) :: model

    x = -1
    call model%open("root.onnx")
    call model%run(vb_in(x), vb_out(y))
    call check(all(ieee_is_nan(y)), "NaN from a file")
    call model%open("fortran_models:divide_by_zero")
    call model%run(vb_in(x), vb_out(y))
    call check(all(y < -huge(y)), "infinity from Python")
    print "(a)", "the models ran"
    flush (6)
    zero = 0
    print *, 1/zero
  end subroutine traps

  subroutine threads()
    integer, parameter :: pcols = 16, chunks = 200
    real(dp), allocatable, target :: t(:, :, :), from_file(:, :, :), from_python(:, :, :)
    type(vb_model) :: file, python
    integer :: chunk, ncol, at

    allocate (t(pcols, 3, chunks), from_file(pcols, 3, chunks), from_python(pcols, 3, chunks), source=0.0_dp)
    call file%open("root.onnx")
    call python%open("fortran_models:root")
    !$omp parallel do num_threads(4) private(ncol, at) firstprivate(python)
    do chunk = 1, chunks
      ncol = mod(chunk, pcols + 1)
      t(:ncol, :, chunk) = reshape([(at + chunk, at=1, 3*ncol)], [ncol, 3])
      call file%run(vb_in(t(:ncol, :, chunk)), vb_out(from_file(:ncol, :, chunk)))
      call python%run(vb_in(t(:ncol, :, chunk)), vb_out(from_python(:ncol, :, chunk)))
    end do
    call check(all(from_file == sqrt(t)) .and. all(from_python == sqrt(t)), "each thread's chunks")
    call python%run(vb_in(t(:, :, 1)), vb_out(from_python(:, :, 1)))
  end subroutine threads

  subroutine derivatives()
    real(dp), target :: x(2, 3), seed(2, 3), slope(2, 3)
    type(vb_model) :: model, tangent, adjoint
    character(200) :: message
    integer :: stat

    x = 16
    seed = 4
    call model%open("root.onnx")
    call model%tangent(tangent)
    call model%adjoint(adjoint)
    call model%open("fortran_models:root")
    call tangent%run(vb_in(x), vb_in(seed), vb_out(slope))
    call check(all(slope == 0.5_dp), "a tangent")
    seed = 8
    call adjoint%run(vb_in(x), vb_in(seed), vb_out(slope))
    call check(all(slope == 1), "an adjoint")
    call model%adjoint(adjoint, stat, message)
    call check_error(stat, vb_conversion_error, message, "fortran_models.root")
  end subroutine derivatives
end module call_scenes
