! What the subroutines from argument_forms.py use.
module forms
  use, intrinsic :: iso_fortran_env, only: output_unit, wp => real64
  use viewbridge, only: vb_argument, vb_in, vb_model, vb_out
  implicit none

  type :: lone
    real(wp) :: t = -1
  end type lone

  type, extends(lone) :: larger_lone
    real(wp) :: more = -1
  end type larger_lone

  type :: cell
    real(wp) :: first = -1, t = -1, levels(2) = -1
    type(lone) :: inner
  end type cell

  type, extends(cell) :: larger_cell
    real(wp) :: more(2) = -1
  end type larger_cell

  real(wp), allocatable, private :: wanted(:)
  real(wp), target, private :: size_and_values(50)
  character(300), private :: message
  integer, private :: number, stat
  logical, private :: is_miscompiled

contains

  ! A form's last verdict counts.
  subroutine say(verdict)
    character(*), intent(in) :: verdict

    print *, number, verdict
    flush (output_unit)
  end subroutine say

  ! `by_fortran` has the elements as Fortran itself reads them, one by one, with no viewbridge.
  subroutine begin_form(its_number, its_values, by_fortran)
    integer, intent(in) :: its_number
    real(wp), intent(in) :: its_values(:), by_fortran(:)

    number = its_number
    wanted = its_values
    is_miscompiled = any(by_fortran /= wanted)
    if (.not. is_miscompiled) call say("crashed")
  end subroutine begin_form

  subroutine show_to_model(argument)
    type(vb_argument), intent(in) :: argument
    type(vb_model) :: flatten

    if (is_miscompiled) return
    call flatten%open("fortran_models:flatten")
    call flatten%run(argument, vb_out(size_and_values), stat=stat, errmsg=message)
  end subroutine show_to_model

  subroutine judge(by_fortran)
    real(wp), intent(in) :: by_fortran(:)

    if (is_miscompiled) then
      call say("miscompiled")
    else if (any(by_fortran /= wanted)) then
      call say("damaged")
    else if (stat == 0) then
      call say(merge("right", "wrong", all(size_and_values(:size(wanted) + 1) == [1.0_wp*size(wanted), wanted])))
    else if (size(wanted) == 0 .and. index(message, "not allocated") > 0) then
      call say("miscompiled")  ! gfortran 12's own copy of an empty array can be a null pointer
    else
      call say(merge("refused", "failed ", index(message, "pass a copy") > 0))
    end if
  end subroutine judge
end module forms
