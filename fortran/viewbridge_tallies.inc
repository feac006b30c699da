module viewbridge_tallies
  use viewbridge_errors, only: conclude, copy_c_string, has_library
  use viewbridge_library
  implicit none
  private
  public :: take_tally

  !> How far a model has been from the routine, over a field or over one level of it.
  type, bind(C), public :: vb_errors
    !> The elements that were compared.
    integer(c_int64_t) :: count
    !> Those of a `vb_out` argument that the model did not write.
    integer(c_int64_t) :: unwritten
    !> Those past an element tolerance, or infinitely wrong.
    integer(c_int64_t) :: outside
    !> Infinite once an element was unwritten, or only one side had NaN.
    real(c_double) :: max_error
    !> The root of the mean squared error.
    real(c_double) :: rms_error
    !> The mean of the model's value less the routine's.
    real(c_double) :: bias
    !> Of the routine's finite values.
    real(c_double) :: rms_value
    !> The standard deviation of the routine's values, or of its changes to a field in place.
    real(c_double) :: scale
    !> The share of that variance which the model explains, or NaN.
    real(c_double) :: r_squared
    !> The model's and the routine's value in the element with the largest error.
    real(c_double) :: worst_value, worst_expected
    !> That element's call, from 1.
    integer(c_int64_t) :: worst_call
    !> Its MPI rank, and how many entries of `worst_index` count.
    integer(c_int32_t) :: worst_process, worst_axes
    !> Its indices from 1, in the model's order of the axes.
    integer(c_int64_t) :: worst_index(max_rank)
  end type vb_errors

  !> The errors of one field of a shadowed model.
  type, public :: vb_field_error
    !> The argument's name, or its position.
    character(:), allocatable :: name
    !> Why the field is past its tolerance, or empty.
    character(:), allocatable :: fault
    !> Over the whole field.
    type(vb_errors) :: all
    !> For each index along the shadow's axis `along`.
    type(vb_errors), allocatable :: levels(:)
  end type vb_field_error

  !> The counts and figures of a shadow or a guard at one moment.
  type, public :: vb_tally
    !> All calls, and those that failed in a shadow or in which anything fell back.
    integer(c_int64_t) :: calls = 0, failures = 0
    !> All rows of a guard that works by row, and those that fell back.
    integer(c_int64_t) :: rows = 0, failed_rows = 0
    !> Whether there were calls, none failed, and each field is within its tolerance.
    logical :: has_passed = .false.
    !> The reason for the latest failure.
    character(:), allocatable :: last_failure
    !> A shadow's figures for each field that the routine may write.
    type(vb_field_error), allocatable :: fields(:)
    !> All of it as a table, to print.
    character(:), allocatable :: report
    !> All of it as text for `merge`.
    character(:), allocatable :: packed
  contains
    procedure :: merge => merge_tallies
    procedure :: save => save_tally
  end type vb_tally

  type, bind(C) :: c_field_error
    type(c_ptr) :: name, fault
    type(vb_errors) :: all
    integer(c_size_t) :: level_count
    type(c_ptr) :: levels
  end type c_field_error

  type, bind(C) :: c_keeper
    integer(c_long) :: count
    type(c_funptr) :: destroy
    type(c_ptr) :: label
  end type c_keeper

  type, bind(C) :: c_tally
    type(c_keeper) :: keeper
    integer(c_int64_t) :: calls, failures, rows, failed_rows
    type(c_ptr) :: last_failure
    integer(c_int32_t) :: has_passed
    integer(c_size_t) :: field_count
    type(c_ptr) :: fields, report, packed
  end type c_tally

contains

  elemental type(vb_errors) function counted_from_one(errors)
    type(vb_errors), intent(in) :: errors

    counted_from_one = errors
    counted_from_one%worst_call = errors%worst_call + 1
    counted_from_one%worst_index(:errors%worst_axes) = errors%worst_index(:errors%worst_axes) + 1
  end function counted_from_one

  subroutine copy_field(given, field)
    type(c_field_error), intent(in) :: given
    type(vb_field_error), intent(inout) :: field
    type(vb_errors), pointer :: levels(:)

    call copy_c_string(given%name, field%name)
    call copy_c_string(given%fault, field%fault)
    field%all = counted_from_one(given%all)
    allocate (field%levels(given%level_count))
    if (given%level_count == 0) return
    call c_f_pointer(given%levels, levels, [given%level_count])
    field%levels(:) = counted_from_one(levels)
  end subroutine copy_field

  ! Copies the library's tally, and frees it.
  subroutine take_tally(address, tally)
    type(c_ptr), intent(in) :: address
    type(vb_tally), intent(out) :: tally
    type(c_tally), pointer :: given
    type(c_field_error), pointer :: fields(:)
    integer :: at

    call c_f_pointer(address, given)
    tally%calls = given%calls
    tally%failures = given%failures
    tally%rows = given%rows
    tally%failed_rows = given%failed_rows
    tally%has_passed = given%has_passed /= 0
    call copy_c_string(given%last_failure, tally%last_failure)
    call copy_c_string(given%report, tally%report)
    call copy_c_string(given%packed, tally%packed)
    allocate (tally%fields(given%field_count))
    do at = 1, size(tally%fields)
      call c_f_pointer(given%fields, fields, [given%field_count])
      call copy_field(fields(at), tally%fields(at))
    end do
    call vb_fortran_release(address)
  end subroutine take_tally

  !> Becomes the join of several ranks' tallies. `packed` has their `packed` texts end to end, as
  !> from MPI_Gatherv.
  subroutine merge_tallies(self, packed, stat, errmsg)
    class(vb_tally), intent(inout) :: self
    character(*), intent(in) :: packed
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_ptr) :: merged
    integer(c_int32_t) :: status

    if (.not. has_library(stat, errmsg)) return
    status = vb_fortran_merge(packed, len_trim(packed, c_size_t), merged)
    if (status == 0) call take_tally(merged, self)
    call conclude(status, stat, errmsg)
  end subroutine merge_tallies

  !> Writes a file for `python -m viewbridge figures`.
  subroutine save_tally(self, path, stat, errmsg)
    class(vb_tally), intent(in) :: self
    character(*), intent(in) :: path
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    character(:), allocatable :: packed

    if (.not. has_library(stat, errmsg)) return
    packed = ""
    if (allocated(self%packed)) packed = self%packed
    call conclude(vb_fortran_save(packed, len(packed, c_size_t), trim(path)//c_null_char), stat, errmsg)
  end subroutine save_tally
end module viewbridge_tallies
