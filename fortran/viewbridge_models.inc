module viewbridge_models
  use viewbridge_errors, only: conclude, has_library
  use viewbridge_library
  use viewbridge_values, only: append, list_addresses
  implicit none
  private
  public :: vb_set_step, open_named_trial, open_trial

  !> An exported network or a Python function. Any number of threads may run it at once. Copies
  !> share the model, which is freed once they have all been closed or gone out of scope.
  type, public :: vb_model
    private
    type(c_handle) :: handle
  contains
    procedure :: open => open_model
    !> `call model%run(arguments... [, stream] [, result] [, stat] [, errmsg])` takes up to 32
    !> arguments, or one array of any number of them.
    !>
    !> What the model returns fills the `vb_out` arguments, or goes to `result` if it is one number.
    !> With a CUDA `stream`, the model's work is queued there, and `run` may return before it ends.
    !> Without a stream, the work has ended when `run` returns.
    generic :: run => run_each, run_array
    procedure :: tangent => open_tangent
    procedure :: adjoint => open_adjoint
    procedure :: close => close_model
    generic :: assignment(=) => assign_model
    procedure, private :: run_each, run_array, assign_model
    final :: finalize_model
  end type vb_model

  !> `call vb_set_step(step [, time])` gives the calls that are recorded from now on the program's
  !> step number, and its model time as a `real64`.
  interface vb_set_step
    module procedure set_int32_step, set_int64_step
  end interface vb_set_step

contains

  !> Opens an ONNX file, or the Python function "module:function". Blanks around the name are
  !> dropped. If that fails, the variable keeps the model that it had.
  subroutine open_model(self, name, stat, errmsg)
    class(vb_model), intent(inout) :: self
    character(*), intent(in) :: name
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    if (.not. has_library(stat, errmsg)) return
    call conclude(vb_fortran_open(self%handle, trim(adjustl(name))//c_null_char), stat, errmsg)
  end subroutine open_model

  subroutine run_each(self, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, &
                      a17, a18, a19, a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, &
                      a32, stream, result, stat, errmsg)
    class(vb_model), intent(in) :: self
    integer(c_intptr_t), optional, intent(in) :: stream
    real(c_double), optional, intent(inout) :: result
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    include "viewbridge_each_argument.inc"

    call conclude(vb_fortran_run(self%handle, addresses, count, stream, result), stat, errmsg)
  end subroutine run_each

  subroutine run_array(self, arguments, stream, result, stat, errmsg)
    class(vb_model), intent(in) :: self
    type(vb_argument), target, intent(in) :: arguments(:)
    integer(c_intptr_t), optional, intent(in) :: stream
    real(c_double), optional, intent(inout) :: result
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(c_ptr) :: addresses(size(arguments))

    call list_addresses(arguments, addresses)
    call conclude(vb_fortran_run(self%handle, addresses, size(arguments, kind=c_int32_t), stream, &
                                 result), stat, errmsg)
  end subroutine run_array

  !> Opens the tangent of an exported network in `derived`. It takes the inputs and then a tangent
  !> for each real input, and gives the tangent of each real output.
  subroutine open_tangent(self, derived, stat, errmsg)
    class(vb_model), intent(in) :: self
    type(vb_model), intent(inout) :: derived
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call conclude(vb_fortran_derive(self%handle, tangent_derivative, derived%handle), stat, errmsg)
  end subroutine open_tangent

  !> Opens the adjoint of an exported network in `derived`. It takes the inputs and then a weight
  !> for each real output, and gives the gradient of each real input.
  subroutine open_adjoint(self, derived, stat, errmsg)
    class(vb_model), intent(in) :: self
    type(vb_model), intent(inout) :: derived
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg

    call conclude(vb_fortran_derive(self%handle, adjoint_derivative, derived%handle), stat, errmsg)
  end subroutine open_adjoint

  !> Lets go of the model now. Its copies, and the sites that use it, keep working.
  subroutine close_model(self)
    class(vb_model), intent(inout) :: self

    call vb_fortran_close(self%handle)
  end subroutine close_model

  ! Not elemental, or `models = [models, another]` would no longer resize the array.
  subroutine assign_model(self, other)
    class(vb_model), intent(inout) :: self
    type(vb_model), intent(in) :: other

    call vb_fortran_assign(self%handle, other%handle)
  end subroutine assign_model

  impure elemental subroutine finalize_model(self)
    type(vb_model), intent(inout) :: self

    call vb_fortran_close(self%handle)
  end subroutine finalize_model

  ! For viewbridge_sites, which cannot see the model's handle.
  integer(c_int32_t) function open_trial(site, model, kind)
    type(c_handle), intent(inout) :: site
    type(vb_model), intent(in) :: model
    integer(c_int32_t), intent(in) :: kind

    open_trial = vb_fortran_open_trial(site, model%handle, kind)
  end function open_trial

  subroutine open_named_trial(site, name, kind, stat, errmsg)
    type(c_handle), intent(inout) :: site
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: kind
    integer, optional, intent(out) :: stat
    character(*), optional, intent(inout) :: errmsg
    type(vb_model) :: model

    call model%open(name, stat, errmsg)
    if (c_associated(model%handle%slot)) call conclude(open_trial(site, model, kind), stat, errmsg)
  end subroutine open_named_trial

  subroutine set_int32_step(step, time)
    integer(c_int32_t), intent(in) :: step
    real(c_double), optional, intent(in) :: time

    call vb_fortran_set_step(int(step, c_int64_t), time)
  end subroutine set_int32_step

  subroutine set_int64_step(step, time)
    integer(c_int64_t), intent(in) :: step
    real(c_double), optional, intent(in) :: time

    call vb_fortran_set_step(step, time)
  end subroutine set_int64_step
end module viewbridge_models
