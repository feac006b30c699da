! The body of each function of viewbridge_arrays, whose types, `form` and `element_kind` differ.
character(*, c_char), optional, intent(in) :: name
type(*), target, optional, intent(in) :: transposed
type(vb_argument) :: argument

argument%form = merge(form, unallocated_form, associated(array))
argument%element_kind = int(element_kind, c_int16_t)
argument%element_bytes = storage_size(array, c_int16_t) / 8_c_int16_t
argument%rank = int(rank(array), c_int32_t)
argument%name_length = 0
if (present(name)) call set_name(argument, name)
argument%is_transposed = 0
if (present(transposed)) argument%is_transposed = truth_at(c_loc(transposed))
if (.not. associated(array) .or. rank(array) > max_rank) return
if (is_gfortran) then
  call locate_by_descriptor(array, argument, first, last)
else
  call locate(array, argument)
end if
