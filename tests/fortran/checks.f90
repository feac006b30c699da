module checks
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use viewbridge
  implicit none

  integer, parameter :: dp = real64

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (.not. holds) error stop "this does not hold: "//what
  end subroutine check

  subroutine check_error(stat, wanted, message, part)
    integer, intent(in) :: stat, wanted
    character(*), intent(in) :: message, part

    call check(stat == wanted .and. index(message, part) > 0, "'"//part//"' in: "//trim(message))
  end subroutine check_error

  ! Python's `expression` is true of the arguments, which it has as `a` and `named`.
  subroutine check_in_python(expression, arguments)
    character(*), target, intent(in) :: expression
    type(vb_argument), intent(in) :: arguments(:)
    type(vb_model) :: model

    call model%open("fortran_models:require")
    call model%run([vb_in(expression), arguments])
  end subroutine check_in_python

  subroutine check_refusal(argument, part)
    type(vb_argument), intent(in) :: argument
    character(*), intent(in) :: part
    type(vb_model) :: model
    character(300) :: message
    integer :: stat

    call model%open("fortran_models:require")
    call model%run(vb_value("True"), argument, stat=stat, errmsg=message)
    call check_error(stat, vb_conversion_error, message, "require, argument 2: "//part)
  end subroutine check_refusal

  ! A host's own wrapper, which promises the compiler that it only reads its arguments.
  subroutine run_elsewhere(model, first, second)
    type(vb_model), intent(in) :: model
    type(vb_argument), intent(in) :: first, second

    call model%run(first, second)
  end subroutine run_elsewhere
end module checks
