! Arrays as arguments. The library reads them after these functions have returned, so a temporary
! copy must never get here. The declarations see to that:
!
!   pointer       refuses an expression, and an array without `target`, at compile time.
!   asynchronous  makes gfortran refuse a vector subscript, as other compilers do anyway.
!
! They must not be bind(C). For `cells%t` of an allocatable or a pointer, gfortran would then move the
! caller's own `cells` by the offset of `t`.
module viewbridge_arrays
  use viewbridge_gfortran, only: is_gfortran, locate_by_descriptor
  use viewbridge_library
  use viewbridge_values, only: length_of, set_name
  implicit none
  private
  public :: vb_in, vb_out, vb_inout

  !> `vb_in(array [, name] [, transposed] [, first, last])` shares an array that the model only reads.
  !>
  !> The array is a pointer or has `target`. It has a rank from 0 to 8, is `real32`, `real64`, `int32`
  !> or `int64`, and may be any section. Element `t(i, k)` is `t[i - 1, k - 1]` to the model,
  !> counted from the lower bounds, or `t[k - 1, i - 1]` if `transposed` is true. With a `name` of up to 96 characters, it is
  !> a keyword argument, and those come last. `vb_in` also shares a string of any length.
  !>
  !> For a component of an array, such as `cells(2:4)%t` or `z%im`, and for a pointer to one, gfortran
  !> also needs the `first` and the `last` element: `first=cells(2)%t, last=cells(4)%t`. Without them,
  !> the call is refused. They are ignored where they are not needed.
  interface vb_in
    module procedure real32_in, real64_in, int32_in, int64_in, text_in
  end interface vb_in

  !> `vb_out(array [, name] [, transposed] [, first, last])` shares an array that the model writes whole,
  !> or that is filled with what the model returns.
  interface vb_out
    module procedure real32_out, real64_out, int32_out, int64_out
  end interface vb_out

  !> `vb_inout(array [, name] [, transposed] [, first, last])` shares an array that the model updates in place.
  interface vb_inout
    module procedure real32_inout, real64_inout, int32_inout, int64_inout
  end interface vb_inout

  interface locate
    module procedure locate_real32, locate_real64, locate_int32, locate_int64
  end interface locate

contains

  ! `transposed` has no type, so that any kind of logical will do. Each has its truth in the lowest bit.
  integer(c_int32_t) function truth_at(address)
    type(c_ptr), value :: address
    integer(c_int8_t), pointer :: lowest_byte

    call c_f_pointer(address, lowest_byte)
    truth_at = iand(int(lowest_byte, c_int32_t), 1_c_int32_t)
  end function truth_at

  subroutine locate_real32(array, argument)
    real(c_float), pointer, intent(in) :: array(..)
    include "viewbridge_locate_body.inc"
  end subroutine locate_real32

  subroutine locate_real64(array, argument)
    real(c_double), pointer, intent(in) :: array(..)
    include "viewbridge_locate_body.inc"
  end subroutine locate_real64

  subroutine locate_int32(array, argument)
    integer(c_int32_t), pointer, intent(in) :: array(..)
    include "viewbridge_locate_body.inc"
  end subroutine locate_int32

  subroutine locate_int64(array, argument)
    integer(c_int64_t), pointer, intent(in) :: array(..)
    include "viewbridge_locate_body.inc"
  end subroutine locate_int64

  type(vb_argument) function text_in(array, name)
    character(*), pointer, intent(in) :: array
    character(*), optional, intent(in) :: name

    text_in%form = merge(borrowed_text_form, unallocated_form, associated(array))
    text_in%name_length = 0
    if (present(name)) call set_name(text_in, name)
    if (.not. associated(array)) return
    text_in%text_length = int(length_of(array), c_int32_t)
    text_in%addresses(0) = c_null_ptr
    if (len(array) > 0) text_in%addresses(0) = c_loc(array)
  end function text_in

  function real32_in(array, name, transposed, first, last) result(argument)
    real(c_float), pointer, asynchronous, intent(in) :: array(..)
    real(c_float), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = in_form, element_kind = float_kind
    include "viewbridge_array_body.inc"
  end function real32_in

  function real64_in(array, name, transposed, first, last) result(argument)
    real(c_double), pointer, asynchronous, intent(in) :: array(..)
    real(c_double), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = in_form, element_kind = float_kind
    include "viewbridge_array_body.inc"
  end function real64_in

  function int32_in(array, name, transposed, first, last) result(argument)
    integer(c_int32_t), pointer, asynchronous, intent(in) :: array(..)
    integer(c_int32_t), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = in_form, element_kind = int_kind
    include "viewbridge_array_body.inc"
  end function int32_in

  function int64_in(array, name, transposed, first, last) result(argument)
    integer(c_int64_t), pointer, asynchronous, intent(in) :: array(..)
    integer(c_int64_t), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = in_form, element_kind = int_kind
    include "viewbridge_array_body.inc"
  end function int64_in

  function real32_out(array, name, transposed, first, last) result(argument)
    real(c_float), pointer, asynchronous, intent(in) :: array(..)
    real(c_float), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = out_form, element_kind = float_kind
    include "viewbridge_array_body.inc"
  end function real32_out

  function real64_out(array, name, transposed, first, last) result(argument)
    real(c_double), pointer, asynchronous, intent(in) :: array(..)
    real(c_double), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = out_form, element_kind = float_kind
    include "viewbridge_array_body.inc"
  end function real64_out

  function int32_out(array, name, transposed, first, last) result(argument)
    integer(c_int32_t), pointer, asynchronous, intent(in) :: array(..)
    integer(c_int32_t), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = out_form, element_kind = int_kind
    include "viewbridge_array_body.inc"
  end function int32_out

  function int64_out(array, name, transposed, first, last) result(argument)
    integer(c_int64_t), pointer, asynchronous, intent(in) :: array(..)
    integer(c_int64_t), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = out_form, element_kind = int_kind
    include "viewbridge_array_body.inc"
  end function int64_out

  function real32_inout(array, name, transposed, first, last) result(argument)
    real(c_float), pointer, asynchronous, intent(in) :: array(..)
    real(c_float), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = inout_form, element_kind = float_kind
    include "viewbridge_array_body.inc"
  end function real32_inout

  function real64_inout(array, name, transposed, first, last) result(argument)
    real(c_double), pointer, asynchronous, intent(in) :: array(..)
    real(c_double), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = inout_form, element_kind = float_kind
    include "viewbridge_array_body.inc"
  end function real64_inout

  function int32_inout(array, name, transposed, first, last) result(argument)
    integer(c_int32_t), pointer, asynchronous, intent(in) :: array(..)
    integer(c_int32_t), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = inout_form, element_kind = int_kind
    include "viewbridge_array_body.inc"
  end function int32_inout

  function int64_inout(array, name, transposed, first, last) result(argument)
    integer(c_int64_t), pointer, asynchronous, intent(in) :: array(..)
    integer(c_int64_t), target, optional, intent(in) :: first, last
    integer(c_int), parameter :: form = inout_form, element_kind = int_kind
    include "viewbridge_array_body.inc"
  end function int64_inout
end module viewbridge_arrays
