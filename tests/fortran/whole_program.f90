! Compiled with the module under -flto, which lets the compiler see into every procedure of it.
! The arrays are local and hold constants, so that it drops each store and load that it dares to.
module whole_program
  use checks
  implicit none

contains

  subroutine at_once(model)
    type(vb_model), intent(in) :: model
    real(dp), target :: x(1, 3), y(1, 3)

    x = 4
    y = -1
    call model%run(vb_in(x), vb_out(y))
    call check(all(y == 2), "a call")
  end subroutine at_once

  subroutine kept(model)
    type(vb_model), intent(in) :: model
    real(dp), target :: x(1, 3), y(1, 3)
    type(vb_argument) :: arguments(2)

    arguments = [vb_in(x), vb_out(y)]
    x = 4
    y = -1
    call model%run(arguments)
    call check(all(y == 2), "kept arguments")
  end subroutine kept

  subroutine handed_on(model)
    type(vb_model), intent(in) :: model
    real(dp), target :: x(1, 3), y(1, 3)
    complex(dp), target :: z(1, 3)
    type(vb_argument) :: arguments(2)

    arguments = [vb_in(x), vb_out(y)]
    x = 4
    y = -1
    call run_elsewhere(model, arguments(1), arguments(2))
    call check(all(y == 2), "arguments that were handed on")
    arguments(2) = vb_out(z%im, first=z(1, 1)%im, last=z(1, 3)%im)
    z = 0
    call run_elsewhere(model, arguments(1), arguments(2))
    call check(all(z == (0, 2)), "a component that was handed on")
  end subroutine handed_on

  subroutine kept_string()
    character(5), target :: expression
    type(vb_argument) :: argument
    type(vb_model) :: require

    call require%open("fortran_models:require")
    expression = "False"
    argument = vb_in(expression)
    expression = "2 > 1"
    call require%run(argument)
    expression = "3 > 1"
    call run_elsewhere(require, argument, vb_value(1))
  end subroutine kept_string

  ! `finish` has no arguments, but writes the model's good rows over the routine's.
  subroutine guarded(model)
    type(vb_model), intent(in) :: model
    real(dp), target :: x(2, 3), y(2, 3)
    type(vb_site) :: site

    call site%guard(model)
    call site%by_row(1)
    x(1, :) = 4
    x(2, :) = -4
    call check(site%begin(vb_in(x), vb_out(y)), "a row that falls back")
    y = 3
    call site%finish()
    call check(all(y(1, :) == 2) .and. all(y(2, :) == 3), "the rows after `finish`")
  end subroutine guarded
end module whole_program

program main
  use whole_program
  implicit none
  type(vb_model) :: model

  call model%open("root.onnx")
  call at_once(model)
  call kept(model)
  call handed_on(model)
  call kept_string()
  call guarded(model)
end program main
