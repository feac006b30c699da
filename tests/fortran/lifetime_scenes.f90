! Each open model holds one reference to the Python function, so Python can count them.
module lifetime_scenes
  use checks
  implicit none

  character(*), parameter :: counted = "fortran_models:counted"

  type :: physics
    type(vb_model) :: model
    real(dp), allocatable :: work(:)
  end type physics

contains

  integer function open_models()
    type(vb_model) :: counter
    real(dp) :: found

    call counter%open("fortran_models:count_open_models")
    call counter%run(result=found)
    open_models = nint(found)
  end function open_models

  subroutine check_open(count, when)
    integer, intent(in) :: count
    character(*), intent(in) :: when

    call check(open_models() == count, "the count of open models "//when)
  end subroutine check_open

  subroutine assigned_copies()
    type(vb_model) :: first, second

    call first%open(counted)
    second = first
    second = second
    call first%close()
    call first%close()
    call second%run()
    call check_open(1, "while a copy lives")
    call second%open(counted)
    call check_open(1, "after a second open")
    first = second
    call reset(second)
    call first%run()
    first = second
    call check_open(0, "after assigning a closed one")
    call first%open(counted)
  contains
    subroutine reset(model)
      type(vb_model), intent(out) :: model
    end subroutine reset
  end subroutine assigned_copies

  subroutine arrays_and_components()
    type(vb_model) :: fixed(2, 2)
    type(vb_model), allocatable :: grown(:)
    type(physics), allocatable :: one

    call fixed(2, 1)%open(counted)
    allocate (grown(3), one)
    grown(2) = fixed(2, 1)
    call grown(3)%open(counted)
    call one%model%open(counted)
    call check_open(3, "in arrays and components")
  end subroutine arrays_and_components

  subroutine an_assigned_structure()
    type(physics), allocatable :: one
    type(physics) :: other

    allocate (one)
    call one%model%open(counted)
    one%work = [1, 2]
    other = one
    deallocate (one)
    call other%model%run()
  end subroutine an_assigned_structure

  ! No defined assignment sees these copies.
  subroutine unseen_copies()
    type(vb_model), allocatable :: original, copy, list(:)

    allocate (original)
    call original%open(counted)
    allocate (copy, source=original)
    deallocate (copy)
    call check_open(1, "after the end of a copy")
    allocate (copy, source=original)
    list = [original]
    list = [list, original]
    deallocate (original)
    call copy%run()
    call copy%run()
    call list(2)%run()
  end subroutine unseen_copies

  subroutine a_derivative_that_outlives_its_original()
    type(vb_model), allocatable :: model, adjoint, copy
    real(dp), target :: x(1, 3), seed(1, 3), slope(1, 3)

    allocate (model, adjoint)
    call model%open("root.onnx")
    call model%adjoint(adjoint)
    allocate (copy, source=adjoint)
    deallocate (model, adjoint)
    x = 4
    seed = 8
    call copy%run(vb_in(x), vb_in(seed), vb_out(slope))
    call check(all(slope == 2), "an adjoint that was opened again")
  end subroutine a_derivative_that_outlives_its_original

  subroutine sites_keep_their_models()
    type(vb_site) :: site, copy

    call site%shadow(counted)
    copy = site
    call site%close()
    call check_open(1, "in a site")
    call check(copy%begin(), "a copy of a site")
    call copy%finish()
  end subroutine sites_keep_their_models

  subroutine lifetimes()
    call assigned_copies()
    call check_open(0, "after assignments")
    call arrays_and_components()
    call check_open(0, "after arrays and components")
    call unseen_copies()
    call check_open(0, "after unseen copies")
    call sites_keep_their_models()
    call check_open(0, "after sites")
    call a_derivative_that_outlives_its_original()
    call an_assigned_structure()
    call an_assigned_structure()
    ! gfortran 16 assigns through a saved variable, which it never finalizes.
    call check(open_models() <= 1, "the count of open models after assigning structures")
  end subroutine lifetimes
end module lifetime_scenes
