! The viewbridge module, in Fortran 2018. Compile this one file, with the .inc files beside it.
include "viewbridge_library.inc"
include "viewbridge_errors.inc"
include "viewbridge_values.inc"
include "viewbridge_gfortran.inc"
include "viewbridge_arrays.inc"
include "viewbridge_models.inc"
include "viewbridge_tallies.inc"
include "viewbridge_sites.inc"

!> Runs exported networks and Python functions on a Fortran program's own arrays.
!>
!> Each procedure that can fail takes `stat` and `errmsg`, which behave as in `allocate`. Without
!> `stat`, a failure prints its message and stops the program.
module viewbridge
  use viewbridge_arrays, only: vb_in, vb_inout, vb_out
  use viewbridge_errors, only: vb_conversion_error, vb_other_error, vb_python_error
  use viewbridge_models, only: vb_model, vb_set_step
  use viewbridge_sites, only: vb_site
  use viewbridge_tallies, only: vb_errors, vb_field_error, vb_tally
  use viewbridge_values, only: vb_argument, vb_comm, vb_value
  implicit none
  public
end module viewbridge
