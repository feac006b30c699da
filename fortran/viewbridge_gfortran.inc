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
  public :: locate_by_descriptor

  logical, parameter, public :: is_gfortran = index(compiler_version(), "GCC version") == 1
  integer(c_int64_t), parameter :: doubtful_extent = -2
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

  ! memcpy again. Without bind(C), an array is passed as the address of its descriptor. Without
  ! `target`, gfortran concludes under -flto that no address is kept, and so that `run` writes nothing.
  abstract interface
    type(c_ptr) function descriptor_copier(to, array, bytes)
      import
      type(descriptor), intent(out) :: to
      type(*), target, intent(in) :: array(..)
      integer(c_size_t), value :: bytes
    end function
  end interface

contains

  ! In place of `locate`, and quicker. It marks an argument that the library has to refuse.
  subroutine locate_by_descriptor(array, argument, first, last)
    type(*), target, intent(in) :: array(..)
    type(vb_argument), intent(inout) :: argument
    type(*), target, optional, intent(in) :: first, last
    procedure(descriptor_copier), pointer :: copy
    type(descriptor) :: given
    type(c_ptr) :: ignored
    integer(c_intptr_t) :: start, step, finish
    integer :: axis
    logical :: is_component, is_empty

    call c_f_procpointer(c_funloc(memcpy), copy)
    ignored = copy(given, array, c_sizeof(given) - c_sizeof(given%axes(1))*(max_rank - rank(array)))
    is_component = .false.
    if (rank(array) > 0) is_component = all(given%type_code /= number_codes) .or. &
                                        given%bytes_per_stride /= argument%element_bytes
    start = given%address
    if (is_component .and. present(first)) start = transfer(c_loc(first), start)
    argument%addresses(0) = transfer(start, c_null_ptr)
    finish = start
    is_empty = .false.
    do axis = 1, rank(array)
      step = given%axes(axis)%stride*given%bytes_per_stride
      argument%extents(axis) = max(given%axes(axis)%upper - given%axes(axis)%lower + 1, 0_c_intptr_t)
      argument%addresses(axis) = transfer(start + step, c_null_ptr)
      finish = finish + step*(argument%extents(axis) - 1)
      if (argument%extents(axis) == 0) is_empty = .true.
    end do
    ! An assumed-size array that came through an assumed-rank dummy ends at -1, with no other mark.
    ! Valid arrays may end there too, so the library takes the bounds as they are, and says so.
    axis = rank(array)
    if (axis > 0) then
      if (given%axes(axis)%upper == -1) argument%extents(axis) = doubtful_extent - argument%extents(axis)
    end if

    if (is_empty) then
      argument%addresses(0) = c_null_ptr
    else if (is_component) then
      if (.not. (present(first) .and. present(last))) then
        argument%rank = without_ends_rank
      else if (transfer(c_loc(last), finish) /= finish) then
        argument%rank = wrong_ends_rank
      end if
    end if
  end subroutine locate_by_descriptor
end module viewbridge_gfortran
