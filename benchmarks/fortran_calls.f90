! The Fortran side of fortran_overhead.cpp.
module fortran_calls
  use, intrinsic :: iso_c_binding
  use viewbridge
  implicit none

  type(vb_model) :: model

contains

  subroutine open_in_fortran(name, length) bind(C)
    integer(c_int), value :: length
    character(kind=c_char), intent(in) :: name(length)

    call model%open(transfer(name, repeat(" ", length)))
  end subroutine open_in_fortran

  subroutine call_from_fortran(calls, x, y, mixed, total, pcols, ncol) bind(C)
    integer(c_long), value :: calls
    integer(c_int), value :: pcols, ncol
    real(c_float), target :: x(pcols, 3), y(pcols, 3), mixed(pcols, 3), total(pcols)
    integer(c_long) :: made

    do made = 1, calls
      call model%run(vb_in(x(:ncol, :)), vb_in(y(:ncol, :)), vb_value(0.5_c_double), &
                     vb_out(mixed(:ncol, :)), vb_out(total(:ncol)))
    end do
  end subroutine call_from_fortran
end module fortran_calls
