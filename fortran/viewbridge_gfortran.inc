! gfortran 12 and 16 pass a wrong address for two kinds of array:
!
!   cells%t, z%im   It is that of `cells`, with no trace of which component was meant.
!   p(2:4)          After `p => cells%t`, the start is counted in reals, and not in cells.
!
! Only gfortran's own descriptor tells these from plain arrays, and not even that tells `p(2:4)` from
! all of `p`. The address of a single element is always right, so the caller names the two ends.
module viewbridge_gfortran
  use, intrinsic :: iso_fortran_env, only: compiler_version
  use viewbridge_library
  implicit none
  private
  public :: relocate_component

  logical, parameter, public :: is_gfortran = index(compiler_version(), "GCC version") == 1
  integer(c_int8_t), parameter :: number_codes(2) = [1_c_int8_t, 3_c_int8_t]  ! integer and real

  type, bind(C) :: descriptor_axis
    integer(c_intptr_t) :: stride, lower, upper
  end type descriptor_axis

  ! As it has been since gfortran 8. A real one ends after the axes that it needs.
  type, bind(C) :: descriptor
    integer(c_intptr_t) :: address, offset, element_bytes
    integer(c_int32_t) :: version
    integer(c_int8_t) :: rank, type_code
    integer(c_int16_t) :: attribute
    integer(c_intptr_t) :: bytes_per_stride
    type(descriptor_axis) :: axes(max_rank)
  end type descriptor

  interface
    type(c_ptr) function memcpy(to, from, bytes) bind(C)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end function
  end interface

  ! memcpy again. Without bind(C), an array is passed as the address of its descriptor.
  abstract interface
    type(c_ptr) function descriptor_copier(to, array, bytes)
      import
      type(descriptor), intent(out) :: to
      type(*), intent(in) :: array(..)
      integer(c_size_t), value :: bytes
    end function
  end interface

contains

  ! Corrects what `locate` has found, or marks the argument so that the library refuses it.
  subroutine relocate_component(array, argument, first, last)
    type(*), intent(in) :: array(..)
    type(vb_argument), intent(inout) :: argument
    type(*), target, optional, intent(in) :: first, last
    type(descriptor) :: given
    integer(c_intptr_t) :: start, distance, step
    integer :: axis

    if (rank(array) == 0 .or. .not. c_associated(argument%addresses(0))) return
    call read_descriptor(array, 0, given)
    if (any(given%type_code == number_codes) .and. given%bytes_per_stride == argument%element_bytes) return
    if (.not. (present(first) .and. present(last))) then
      argument%rank = without_ends_rank
      return
    end if

    call read_descriptor(array, rank(array), given)
    argument%addresses(0) = c_loc(first)
    start = transfer(c_loc(first), start)
    distance = 0
    do axis = 1, rank(array)
      step = given%axes(axis)%stride*given%bytes_per_stride
      argument%addresses(axis) = transfer(start + step, c_null_ptr)
      distance = distance + step*(argument%extents(axis) - 1)
    end do
    if (transfer(c_loc(last), start) /= start + distance) argument%rank = wrong_ends_rank
  end subroutine relocate_component

  subroutine read_descriptor(array, axis_count, given)
    type(*), intent(in) :: array(..)
    integer, value :: axis_count
    type(descriptor), intent(out) :: given
    procedure(descriptor_copier), pointer :: copy
    type(c_ptr) :: ignored

    call c_f_procpointer(c_funloc(memcpy), copy)
    ignored = copy(given, array, c_sizeof(given) - c_sizeof(given%axes(1))*(max_rank - axis_count))
  end subroutine read_descriptor
end module viewbridge_gfortran
