! The body of `locate`. Fortran gives no strides, so it takes the address of the first element, and
! of that element's neighbour along each axis. `array` is a pointer, since gfortran's `lbound` and
! `select rank` disagree about the bounds of any other.
type(vb_argument), intent(inout) :: argument
integer(c_int64_t) :: i(0:max_rank), step(0:max_rank)
integer :: axis

argument%addresses(0) = c_null_ptr
i(0) = 0
step(0) = 0
do axis = 1, rank(array)
  argument%extents(axis) = size(array, axis, c_int64_t)
  i(axis) = lbound(array, axis, c_int64_t)
  step(axis) = min(argument%extents(axis) - 1, 1_c_int64_t)
end do
if (any(step(:rank(array)) < 0)) return

do axis = 0, rank(array)
  i(axis) = i(axis) + step(axis)
  select rank (array)
  rank (0); argument%addresses(axis) = c_loc(array)
  rank (1); argument%addresses(axis) = c_loc(array(i(1)))
  rank (2); argument%addresses(axis) = c_loc(array(i(1), i(2)))
  rank (3); argument%addresses(axis) = c_loc(array(i(1), i(2), i(3)))
  rank (4); argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4)))
  rank (5); argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5)))
  rank (6); argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5), i(6)))
  rank (7); argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5), i(6), i(7)))
  rank (8); argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8)))
  end select
  i(axis) = i(axis) - step(axis)
end do
