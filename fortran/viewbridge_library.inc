! What the module uses of <viewbridge/abi.h> and <viewbridge/c/symbols.h>, which describe it.
module viewbridge_library
  use, intrinsic :: iso_c_binding
  implicit none
  public

  integer(c_int32_t), parameter :: abi_version = 8, max_rank = 8
  integer(c_int32_t), parameter :: without_ends_rank = -1, wrong_ends_rank = -2
  integer(c_int16_t), parameter :: int_kind = 0, float_kind = 2, bool_kind = 6
  integer(c_int32_t), parameter :: tangent_derivative = 0, adjoint_derivative = 1
  integer(c_int32_t), parameter :: shadow_trial = 0, guard_trial = 1
  integer(c_int32_t), parameter :: by_row_setting = 0, bounds_setting = 1
  integer(c_int32_t), parameter :: training_range_setting = 2, fallback_limit_setting = 3
  integer(c_int32_t), parameter :: record_fallbacks_setting = 4, routine_fills_out_setting = 5
  integer(c_int32_t), parameter :: along_setting = 6, tolerance_setting = 7
  integer(c_int32_t), parameter :: element_tolerance_setting = 8

  enum, bind(C)
    enumerator :: in_form = int(z"76620001", c_int), out_form, inout_form, number_form, text_form
    enumerator :: borrowed_text_form, communicator_form, unallocated_form
  end enum

  !> One argument of a call, from `vb_in`, `vb_out`, `vb_inout`, `vb_value` or `vb_comm`. It may be
  !> kept, and used again for as long as its array stays where it is. Its components are private to
  !> viewbridge.
  type, bind(C) :: vb_argument
    integer(c_int32_t) :: form
    integer(c_int16_t) :: element_kind, element_bytes
    integer(c_int32_t) :: rank, is_transposed, name_length, text_length
    character(kind=c_char) :: letters(96)
    integer(c_int64_t) :: extents(max_rank)
    type(c_ptr) :: addresses(0:max_rank)
  end type vb_argument

  type, bind(C) :: c_handle
    type(c_ptr) :: slot = c_null_ptr
    integer(c_int64_t) :: serial = 0
    type(c_ptr) :: source = c_null_ptr
    integer(c_int64_t) :: source_stamp = 0, derivatives = 0
  end type c_handle

  interface
    type(c_ptr) function vb_library_table(version) bind(C)
      import
      integer(c_int32_t), value :: version
    end function

    integer(c_size_t) function strlen(text) bind(C)
      import
      type(c_ptr), value :: text
    end function

    subroutine vb_fortran_assign(to, from) bind(C)
      import
      type(c_handle), intent(inout) :: to
      type(c_handle), intent(in) :: from
    end subroutine

    subroutine vb_fortran_close(handle) bind(C)
      import
      type(c_handle), intent(inout) :: handle
    end subroutine

    type(c_ptr) function vb_fortran_error() bind(C)
      import
    end function

    subroutine vb_fortran_set_step(step, time) bind(C)
      import
      integer(c_int64_t), value :: step
      real(c_double), optional, intent(in) :: time
    end subroutine

    integer(c_int32_t) function vb_fortran_open(model, name) bind(C)
      import
      type(c_handle), intent(inout) :: model
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int32_t) function vb_fortran_derive(model, derivative, derived) bind(C)
      import
      type(c_handle), intent(in) :: model
      integer(c_int32_t), value :: derivative
      type(c_handle), intent(inout) :: derived
    end function

    integer(c_int32_t) function vb_fortran_run(model, arguments, count, stream, result) bind(C)
      import
      type(c_handle), intent(in) :: model
      type(c_ptr) :: arguments(*)
      integer(c_int32_t), value :: count
      integer(c_intptr_t), optional, intent(in) :: stream
      real(c_double), optional, intent(inout) :: result
    end function

    integer(c_int32_t) function vb_fortran_begin(site, arguments, count, stream, needs_routine) bind(C)
      import
      type(c_handle), intent(in) :: site
      type(c_ptr) :: arguments(*)
      integer(c_int32_t), value :: count
      integer(c_intptr_t), optional, intent(in) :: stream
      logical(c_bool), intent(out) :: needs_routine
    end function

    logical(c_bool) function vb_fortran_needs_row(site, row) bind(C)
      import
      type(c_handle), intent(in) :: site
      integer(c_int64_t), value :: row
    end function

    integer(c_int32_t) function vb_fortran_finish(site) bind(C)
      import
      type(c_handle), intent(in) :: site
    end function

    integer(c_int32_t) function vb_fortran_open_recorded(site, name) bind(C)
      import
      type(c_handle), intent(inout) :: site
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int32_t) function vb_fortran_open_trial(site, model, kind) bind(C)
      import
      type(c_handle), intent(inout) :: site
      type(c_handle), intent(in) :: model
      integer(c_int32_t), value :: kind
    end function

    integer(c_int32_t) function vb_fortran_set(site, setting, name, first, second) bind(C)
      import
      type(c_handle), intent(in) :: site
      integer(c_int32_t), value :: setting
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: first, second
    end function

    integer(c_int32_t) function vb_fortran_read(site, tally) bind(C)
      import
      type(c_handle), intent(in) :: site
      type(c_ptr), intent(out) :: tally
    end function

    integer(c_int32_t) function vb_fortran_merge(packed, length, tally) bind(C)
      import
      character(kind=c_char), intent(in) :: packed(*)
      integer(c_size_t), value :: length
      type(c_ptr), intent(out) :: tally
    end function

    integer(c_int32_t) function vb_fortran_save(packed, length, path) bind(C)
      import
      character(kind=c_char), intent(in) :: packed(*), path(*)
      integer(c_size_t), value :: length
    end function

    subroutine vb_fortran_release(tally) bind(C)
      import
      type(c_ptr), value :: tally
    end subroutine
  end interface
end module viewbridge_library
