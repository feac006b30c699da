! The arguments that are not arrays, and lists of arguments.
module viewbridge_values
  use viewbridge_library
  implicit none
  private
  public :: vb_argument, vb_value, vb_comm, append, length_of, list_addresses, set_name

  !> `vb_value(value [, name])` passes a copy of a number, a logical or a string. Trailing blanks
  !> are dropped. A string and its name may have 256 characters together, and `vb_in` takes a longer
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
  pure subroutine store(text, first, letters)
    character(*), intent(in) :: text
    integer(c_int32_t), intent(in) :: first
    character(kind=c_char), intent(inout) :: letters(256)
    integer :: at

    do at = 1, min(len(text), size(letters) - int(first))
      letters(first + at) = text(at:at)
    end do
  end subroutine store

  pure subroutine set_name(argument, name)
    type(vb_argument), intent(inout) :: argument
    character(*), intent(in) :: name

    argument%name_length = int(length_of(name), c_int32_t)
    call store(name(:argument%name_length), 0_c_int32_t, argument%letters)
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

  pure type(vb_argument) function number(element_kind, bits, whole_number, real_number, name)
    integer(c_int16_t), intent(in) :: element_kind
    integer, intent(in) :: bits
    integer(c_int64_t), intent(in) :: whole_number
    real(c_double), intent(in) :: real_number
    character(*), optional, intent(in) :: name

    number%form = number_form
    number%element_kind = element_kind
    number%element_bytes = int(bits / 8, c_int16_t)
    number%whole_number = whole_number
    number%real_number = real_number
    number%name_length = 0
    if (present(name)) call set_name(number, name)
  end function number

  pure type(vb_argument) function real32_value(value, name)
    real(c_float), intent(in) :: value
    character(*), optional, intent(in) :: name

    real32_value = number(float_kind, 32, 0_c_int64_t, real(value, c_double), name)
  end function real32_value

  pure type(vb_argument) function real64_value(value, name)
    real(c_double), intent(in) :: value
    character(*), optional, intent(in) :: name

    real64_value = number(float_kind, 64, 0_c_int64_t, value, name)
  end function real64_value

  pure type(vb_argument) function int32_value(value, name)
    integer(c_int32_t), intent(in) :: value
    character(*), optional, intent(in) :: name

    int32_value = number(int_kind, 32, int(value, c_int64_t), 0.0_c_double, name)
  end function int32_value

  pure type(vb_argument) function int64_value(value, name)
    integer(c_int64_t), intent(in) :: value
    character(*), optional, intent(in) :: name

    int64_value = number(int_kind, 64, value, 0.0_c_double, name)
  end function int64_value

  pure type(vb_argument) function logical_value(value, name)
    logical, intent(in) :: value
    character(*), optional, intent(in) :: name

    logical_value = number(bool_kind, 8, merge(1_c_int64_t, 0_c_int64_t, value), 0.0_c_double, name)
  end function logical_value

  pure type(vb_argument) function text_value(value, name)
    character(*), intent(in) :: value
    character(*), optional, intent(in) :: name

    text_value%form = text_form
    text_value%name_length = 0
    if (present(name)) call set_name(text_value, name)
    text_value%text_length = int(length_of(value), c_int32_t)
    call store(value(:text_value%text_length), text_value%name_length, text_value%letters)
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
