! The arguments that are not arrays, and lists of arguments.
module viewbridge_values
  use viewbridge_library
  implicit none
  private
  public :: vb_argument, vb_value, vb_comm, append, length_of, list_addresses, set_name

  !> `vb_value(value [, name])` passes a copy of a number, a logical or a string. Trailing blanks
  !> are dropped. A string and its name may have 232 characters together, and `vb_in` takes a longer
  !> string.
  interface vb_value
    module procedure real32_value, real64_value, int32_value, int64_value, logical_value, text_value
  end interface vb_value

  !> `vb_comm(communicator [, name])` passes a communicator of `mpi`, `mpif.h` or `mpi_f08`. A
  !> Python function gets it as mpi4py's, and it stays the program's to free.
  interface vb_comm
    module procedure integer_communicator, typed_communicator
  end interface vb_comm

  ! The MPI standard fixes this definition, and Fortran then takes it for the type of mpi_f08.
  type, bind(C) :: MPI_Comm
    integer(c_int) :: MPI_VAL
  end type MPI_Comm

contains

  ! Without the trailing blanks, or the null that a string for C ends with.
  pure integer function length_of(text)
    character(*), intent(in) :: text

    do length_of = len(text), 1, -1
      if (iachar(text(length_of:length_of)) /= 0 .and. iachar(text(length_of:length_of)) /= 32) exit
    end do
  end function length_of

  ! The library refuses what did not fit.
  pure subroutine store(text, letters)
    character(*), intent(in) :: text
    character(kind=c_char), contiguous, intent(inout) :: letters(:)
    integer :: at

    do at = 1, min(len(text), size(letters))
      letters(at) = text(at:at)
    end do
  end subroutine store

  pure subroutine set_name(argument, name)
    type(vb_argument), intent(inout) :: argument
    character(*), intent(in) :: name

    argument%name_length = int(length_of(name), c_int32_t)
    call store(name(:argument%name_length), argument%letters)
  end subroutine set_name

  pure subroutine append(address, addresses, count)
    type(c_ptr), value :: address
    type(c_ptr), intent(inout) :: addresses(*)
    integer(c_int32_t), intent(inout) :: count

    count = count + 1_c_int32_t
    addresses(count) = address
  end subroutine append

  subroutine list_addresses(arguments, addresses)
    type(vb_argument), target, intent(in) :: arguments(:)
    type(c_ptr), intent(out) :: addresses(*)
    integer :: at

    do at = 1, size(arguments)
      addresses(at) = c_loc(arguments(at))
    end do
  end subroutine list_addresses

  pure subroutine set_number(argument, element_kind, bytes, bits, name)
    type(vb_argument), intent(out) :: argument
    integer(c_int16_t), intent(in) :: element_kind
    integer, intent(in) :: bytes
    integer(c_int64_t), intent(in) :: bits
    character(*), optional, intent(in) :: name

    argument%form = number_form
    argument%element_kind = element_kind
    argument%element_bytes = int(bytes, c_int16_t)
    argument%extents(1) = bits
    argument%name_length = 0
    if (present(name)) call set_name(argument, name)
  end subroutine set_number

  pure type(vb_argument) function real32_value(value, name)
    real(c_float), intent(in) :: value
    character(*), optional, intent(in) :: name

    call set_number(real32_value, float_kind, 4, transfer(real(value, c_double), 0_c_int64_t), name)
  end function real32_value

  pure type(vb_argument) function real64_value(value, name)
    real(c_double), intent(in) :: value
    character(*), optional, intent(in) :: name

    call set_number(real64_value, float_kind, 8, transfer(value, 0_c_int64_t), name)
  end function real64_value

  pure type(vb_argument) function int32_value(value, name)
    integer(c_int32_t), intent(in) :: value
    character(*), optional, intent(in) :: name

    call set_number(int32_value, int_kind, 4, int(value, c_int64_t), name)
  end function int32_value

  pure type(vb_argument) function int64_value(value, name)
    integer(c_int64_t), intent(in) :: value
    character(*), optional, intent(in) :: name

    call set_number(int64_value, int_kind, 8, value, name)
  end function int64_value

  pure type(vb_argument) function logical_value(value, name)
    logical, intent(in) :: value
    character(*), optional, intent(in) :: name

    call set_number(logical_value, bool_kind, 1, merge(1_c_int64_t, 0_c_int64_t, value), name)
  end function logical_value

  pure type(vb_argument) function text_value(value, name)
    character(*), intent(in) :: value
    character(*), optional, intent(in) :: name
    character(kind=c_char) :: bytes(256)
    integer, parameter :: header_bytes = 24

    text_value%form = text_form
    text_value%name_length = 0
    if (present(name)) call set_name(text_value, name)
    text_value%text_length = int(length_of(value), c_int32_t)
    ! The string follows the name, and runs on over the components that only arrays use.
    bytes = transfer(text_value, bytes)
    call store(value(:text_value%text_length), bytes(header_bytes + text_value%name_length + 1:))
    text_value = transfer(bytes, text_value)
  end function text_value

  pure type(vb_argument) function integer_communicator(communicator, name)
    integer, intent(in) :: communicator
    character(*), optional, intent(in) :: name

    integer_communicator = int64_value(int(communicator, c_int64_t), name)
    integer_communicator%form = communicator_form
  end function integer_communicator

  pure type(vb_argument) function typed_communicator(communicator, name)
    type(MPI_Comm), intent(in) :: communicator
    character(*), optional, intent(in) :: name

    typed_communicator = integer_communicator(int(communicator%MPI_VAL), name)
  end function typed_communicator
end module viewbridge_values
