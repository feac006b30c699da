module viewbridge_sites
  use viewbridge_errors, only: conclude, fail, has_library, vb_conversion_error
  use viewbridge_library
  use viewbridge_models, only: open_named_trial, open_trial, vb_model
  use viewbridge_tallies, only: take_tally, vb_tally
  use viewbridge_values, only: append, list_addresses
  implicit none
  private

  !> A place where the program calls one of its own routines, to record, shadow or guard it:
  !>
  !>     if (site%begin(vb_in(t), vb_out(dq))) call physics(t, dq)
  !>     call site%finish()
  !>
  !> Each thread may have one call under way at a site. Copies share the site. A field's name is
  !> that of its argument, and axes count from 1 in the model's order, with -1 for the last.
  type, public :: vb_site
    private
    type(c_handle) :: handle
  contains
    procedure :: record
    !> `call site%shadow(model)`: the routine makes every call, while the model runs on copies and is
    !> compared with it. `model` is a `vb_model`, or a name for its `open`.
    generic :: shadow => shadow_model, shadow_named
    !> `call site%guard(model)`: the model makes each call, and the routine makes those in which the
    !> model fails. `model` is a `vb_model`, or a name for its `open`.
    generic :: guard => guard_model, guard_named
    !> `site%begin(arguments... [, stream] [, stat] [, errmsg])` begins a call, with the arguments
    !> of a model's `run`. It is true if the program must now run its routine on the same arrays.
    generic :: begin => begin_each, begin_array
    procedure :: needs_row, finish
    procedure :: by_row, bounds, training_range, limit_fallbacks, record_fallbacks
    procedure :: routine_fills_out, along, tolerance, element_tolerance
    procedure :: tally => read_tally
    procedure :: close => close_site
    generic :: assignment(=) => assign_site
    procedure, private :: shadow_model, shadow_named, guard_model, guard_named
    procedure, private :: begin_each, begin_array, assign_site
    final :: finalize_site
  end type vb_site

contains

  !> The routine makes every call. If VIEWBRIDGE_RECORD names a file, the calls are saved there as
  !> the function `name`.
  subroutine record(self, name, stat, errmsg)
    class(vb_site), intent(inout) :: self
    character(*), intent(in) :: name
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    if (.not. has_library(stat, errmsg)) return
    call conclude(vb_fortran_open_recorded(self%handle, trim(adjustl(name))//c_null_char), stat, errmsg)
  end subroutine record

  subroutine shadow_model(self, model, stat, errmsg)
    class(vb_site), intent(inout) :: self
    type(vb_model), intent(in) :: model
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call conclude(open_trial(self%handle, model, shadow_trial), stat, errmsg)
  end subroutine shadow_model

  subroutine shadow_named(self, model, stat, errmsg)
    class(vb_site), intent(inout) :: self
    character(*), intent(in) :: model
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call open_named_trial(self%handle, model, shadow_trial, stat, errmsg)
  end subroutine shadow_named

  subroutine guard_model(self, model, stat, errmsg)
    class(vb_site), intent(inout) :: self
    type(vb_model), intent(in) :: model
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call conclude(open_trial(self%handle, model, guard_trial), stat, errmsg)
  end subroutine guard_model

  subroutine guard_named(self, model, stat, errmsg)
    class(vb_site), intent(inout) :: self
    character(*), intent(in) :: model
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call open_named_trial(self%handle, model, guard_trial, stat, errmsg)
  end subroutine guard_named

  logical function begin_each(self, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, &
                              a16, a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, &
                              a30, a31, a32, stream, stat, errmsg)
    class(vb_site), intent(in) :: self
    integer(c_intptr_t), optional, intent(in) :: stream
    logical(c_bool) :: needs_routine
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    include "viewbridge_each_argument.inc"

    call conclude(vb_fortran_begin(self%handle, addresses, count, stream, needs_routine), stat, errmsg)
    begin_each = needs_routine
  end function begin_each

  logical function begin_array(self, arguments, stream, stat, errmsg)
    class(vb_site), intent(in) :: self
    type(vb_argument), target, intent(in) :: arguments(:)
    integer(c_intptr_t), optional, intent(in) :: stream
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_ptr) :: addresses(size(arguments))
    logical(c_bool) :: needs_routine

    call list_addresses(arguments, addresses)
    call conclude(vb_fortran_begin(self%handle, addresses, size(arguments, kind=c_int32_t), stream, &
                                   needs_routine), stat, errmsg)
    begin_array = needs_routine
  end function begin_array

  !> False only if a guard by row keeps the model's values for that row, counted from 1, in this
  !> thread's call. The routine may then skip the row. Every row is needed while VIEWBRIDGE_RECORD is
  !> set, and inside a shadow, since a skipped row would be taken for the routine's answer.
  logical function needs_row(self, row)
    class(vb_site), intent(in) :: self
    integer, intent(in) :: row

    needs_row = vb_fortran_needs_row(self%handle, int(row, c_int64_t) - 1)
  end function needs_row

  !> Ends this thread's call, whether or not the routine ran.
  subroutine finish(self, stat, errmsg)
    class(vb_site), intent(in) :: self
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call conclude(vb_fortran_finish(self%handle), stat, errmsg)
  end subroutine finish

  subroutine choose(self, setting, stat, errmsg, name, first, second)
    class(vb_site), intent(in) :: self
    integer(c_int32_t), intent(in) :: setting
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    character(*), optional, intent(in) :: name
    real(c_double), optional, intent(in) :: first, second
    character(:), allocatable :: text
    real(c_double) :: numbers(2)

    text = ""
    numbers = 0
    if (present(name)) text = trim(name)
    if (present(first)) numbers(1) = first
    if (present(second)) numbers(2) = second
    call conclude(vb_fortran_set(self%handle, setting, text//c_null_char, numbers(1), numbers(2)), &
                  stat, errmsg)
  end subroutine choose

  subroutine choose_axis(self, setting, axis, stat, errmsg)
    class(vb_site), intent(in) :: self
    integer(c_int32_t), intent(in) :: setting
    integer, intent(in) :: axis
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    character(20) :: digits

    if (axis /= 0 .and. abs(axis) <= max_rank) then
      call choose(self, setting, stat, errmsg, first=real(axis - merge(1, 0, axis > 0), c_double))
    else
      write (digits, "(i0)") axis
      call fail(vb_conversion_error, "vb_site: expected an axis from 1 to 8, or from -1 for the last, &
                &got "//trim(digits)//". Count as Fortran does.", stat, errmsg)
    end if
  end subroutine choose_axis

  !> For a guard: rows along `axis` are independent, so only the bad ones take the routine's values.
  subroutine by_row(self, axis, stat, errmsg)
    class(vb_site), intent(in) :: self
    integer, intent(in) :: axis
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose_axis(self, by_row_setting, axis, stat, errmsg)
  end subroutine by_row

  !> For a guard: an input or output of that name has to stay from `low` to `high`.
  subroutine bounds(self, name, low, high, stat, errmsg)
    class(vb_site), intent(in) :: self
    character(*), intent(in) :: name
    real(c_double), intent(in) :: low, high
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose(self, bounds_setting, stat, errmsg, name, low, high)
  end subroutine bounds

  !> For a guard: the inputs have to stay within a file from `python -m viewbridge range`.
  subroutine training_range(self, path, stat, errmsg)
    class(vb_site), intent(in) :: self
    character(*), intent(in) :: path
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose(self, training_range_setting, stat, errmsg, path)
  end subroutine training_range

  !> For a guard: from call `after` on, `finish` fails once more than that share has fallen back.
  subroutine limit_fallbacks(self, share, after, stat, errmsg)
    class(vb_site), intent(in) :: self
    real(c_double), intent(in) :: share
    integer, intent(in) :: after
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose(self, fallback_limit_setting, stat, errmsg, first=share, second=real(after, c_double))
  end subroutine limit_fallbacks

  !> For a guard: what falls back is recorded as the function `name`, as new data to train on.
  subroutine record_fallbacks(self, name, stat, errmsg)
    class(vb_site), intent(in) :: self
    character(*), intent(in) :: name
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose(self, record_fallbacks_setting, stat, errmsg, name)
  end subroutine record_fallbacks

  !> For a guard: the routine reads no old value of a `vb_out` argument, so none has to be saved.
  subroutine routine_fills_out(self, stat, errmsg)
    class(vb_site), intent(in) :: self
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose(self, routine_fills_out_setting, stat, errmsg)
  end subroutine routine_fills_out

  !> For a shadow: also gives figures for each index along `axis`, such as the level.
  subroutine along(self, axis, stat, errmsg)
    class(vb_site), intent(in) :: self
    integer, intent(in) :: axis
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose_axis(self, along_setting, axis, stat, errmsg)
  end subroutine along

  !> For a shadow: the RMS error of the field `name`, or of every other, may be that share of its scale.
  subroutine tolerance(self, share, name, stat, errmsg)
    class(vb_site), intent(in) :: self
    real(c_double), intent(in) :: share
    character(*), optional, intent(in) :: name
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose(self, tolerance_setting, stat, errmsg, name, share)
  end subroutine tolerance

  !> For a shadow: each element of the field `name`, or of every other, may be off by `absolute` plus
  !> `relative` times the routine's value.
  subroutine element_tolerance(self, absolute, relative, name, stat, errmsg)
    class(vb_site), intent(in) :: self
    real(c_double), intent(in) :: absolute, relative
    character(*), optional, intent(in) :: name
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call choose(self, element_tolerance_setting, stat, errmsg, name, absolute, relative)
  end subroutine element_tolerance

  !> Reads the counts and figures of a shadow or a guard.
  subroutine read_tally(self, tally, stat, errmsg)
    class(vb_site), intent(in) :: self
    type(vb_tally), intent(out) :: tally
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_ptr) :: address
    integer(c_int32_t) :: status

    status = vb_fortran_read(self%handle, address)
    if (status == 0) call take_tally(address, tally)
    call conclude(status, stat, errmsg)
  end subroutine read_tally

  !> Lets go of the site now. Its copies keep working.
  subroutine close_site(self)
    class(vb_site), intent(inout) :: self

    call vb_fortran_close(self%handle)
  end subroutine close_site

  subroutine assign_site(self, other)
    class(vb_site), intent(inout) :: self
    type(vb_site), intent(in) :: other

    call vb_fortran_assign(self%handle, other%handle)
  end subroutine assign_site

  impure elemental subroutine finalize_site(self)
    type(vb_site), intent(inout) :: self

    call vb_fortran_close(self%handle)
  end subroutine finalize_site
end module viewbridge_sites
