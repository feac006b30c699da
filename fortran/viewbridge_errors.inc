! Turns the library's failures into `stat` and `errmsg`, and its strings into Fortran's.
module viewbridge_errors
  use viewbridge_library
  implicit none
  private
  public :: conclude, copy_c_string, fail, has_library

  !> The value of `stat` when Python raised an exception. The message has its traceback.
  integer, parameter, public :: vb_python_error = 1
  !> The value of `stat` when an argument, a result or a model cannot be used as it is.
  integer, parameter, public :: vb_conversion_error = 2
  !> The value of `stat` for any other failure.
  integer, parameter, public :: vb_other_error = 3

contains

  ! Not a function, since gfortran keeps the length of such a result in a static variable.
  subroutine copy_c_string(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: at

    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    do at = 1, size(letters)
      text(at:at) = letters(at)
    end do
  end subroutine copy_c_string

  subroutine fail(status, message, stat, errmsg)
    integer, intent(in) :: status
    character(*), intent(in) :: message
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    if (.not. present(stat)) error stop message
    stat = status
    if (present(errmsg)) errmsg = message
  end subroutine fail

  subroutine fail_as_library(status, stat, errmsg)
    integer(c_int32_t), intent(in) :: status
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    character(:), allocatable :: message

    call copy_c_string(vb_fortran_error(), message)
    call fail(int(status), message, stat, errmsg)
  end subroutine fail_as_library

  subroutine conclude(status, stat, errmsg)
    integer(c_int32_t), value :: status
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    if (present(stat)) stat = 0
    if (status /= 0) call fail_as_library(status, stat, errmsg)
  end subroutine conclude

  ! Fails unless the library is the one that this source came with.
  logical function has_library(stat, errmsg)
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    has_library = c_associated(vb_library_table(abi_version))
    if (has_library) return
    call fail(vb_other_error, "viewbridge: this program was compiled against another version of &
              &viewbridge than the one it has loaded. Rebuild it.", stat, errmsg)
  end function has_library
end module viewbridge_errors
