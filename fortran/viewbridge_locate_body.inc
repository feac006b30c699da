! The body of `locate`. Standard Fortran gives no strides, so it takes the address of the first
! element, and of that element's neighbour along each axis.
type(vb_argument), intent(inout) :: argument
integer(c_int64_t) :: lower(max_rank)
integer :: axis
logical :: is_empty

is_empty = .false.
do axis = 1, rank(array)
  argument%extents(axis) = size(array, axis, c_int64_t)
  lower(axis) = lbound(array, axis, c_int64_t)
  if (argument%extents(axis) <= 0) is_empty = .true.
end do
argument%addresses(0) = c_null_ptr
if (is_empty) return

select rank (array)
rank (0)
  argument%addresses(0) = c_loc(array)
rank (1)
  do axis = 0, 1; argument%addresses(axis) = c_loc(array(i(1))); end do
rank (2)
  do axis = 0, 2; argument%addresses(axis) = c_loc(array(i(1), i(2))); end do
rank (3)
  do axis = 0, 3; argument%addresses(axis) = c_loc(array(i(1), i(2), i(3))); end do
rank (4)
  do axis = 0, 4; argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4))); end do
rank (5)
  do axis = 0, 5; argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5))); end do
rank (6)
  do axis = 0, 6; argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5), i(6))); end do
rank (7)
  do axis = 0, 7; argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5), i(6), i(7))); end do
rank (8)
  do axis = 0, 8; argument%addresses(axis) = c_loc(array(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8))); end do
end select

contains

pure integer(c_int64_t) function i(place)
  integer, intent(in) :: place

  i = lower(place)
  if (place == axis .and. argument%extents(place) > 1) i = i + 1
end function i
