"""What the array libraries' names do to their first argument. Any other name only reads it."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


LIBRARIES = _names("_operator builtins cupy dpnp jax logging math numpy torch viewbridge")
# Their functions write to arguments by rules of their own.
UNPREDICTABLE = (
    *("torch.distributed", "torch._ops", "torch.ops", "torch.cuda", "torch.autograd"),
    *("torch.nn.modules", "torch.utils", "numpy.random", "numpy.ctypeslib", "cupy.cuda"),
    *("cupy.random", "viewbridge.torch"),
)
UNPREDICTABLE_BUILTINS = _names("getattr map filter next call")
# With these, code can reach any variable.
REFLECTIVE = _names("locals vars eval exec currentframe _getframe")

DESCRIBES = _names(
    """shape ndim dtype size device strides stride itemsize nbytes numel dim element_size flags
    is_contiguous is_cuda is_floating_point is_complex requires_grad label space layout readonly
    len id isinstance hasattr result_type shares_memory may_share_memory keys is_tensor
    iscomplexobj isrealobj array_namespace get_array_module ndimension nelement get_device"""
)
# These take only a shape or a type from their other arguments.
IMITATES = _names("view_as reshape_as expand_as type_as to")
SHOWS = _names("print debug info warning error")
GIVES_MASK = _names(
    "isnan isinf isfinite isin isclose logical_and logical_or logical_not nonzero flatnonzero"
)
GIVES_ADDRESS = _names(
    """ptr data_ptr ctypes base storage untyped_storage __array_interface__
    __cuda_array_interface__ __dlpack__ __sycl_usm_array_interface__"""
)

# PyTorch does not count the writes that go through these.
CONVERTS = _names(
    """data numpy asarray asanyarray as_tensor from_numpy from_dlpack to_dlpack _to_dlpack asview
    memoryview to_numpy to_cupy to_torch to_jax to_dpnp to_xp"""
)
SAME_ELEMENTS = CONVERTS | _names(
    """at flat view view_as detach squeeze unsqueeze expand_dims unflatten atleast_1d atleast_2d
    atleast_3d view_as_real view_as_complex requires_grad_ share_memory_ detach_ squeeze_
    unsqueeze_ Parameter"""
)
# A part, or the whole in another order.
SOME_ELEMENTS = _names(
    """real imag diagonal narrow select split array_split tensor_split hsplit vsplit dsplit chunk
    unbind unstack unfold as_strided sliding_window_view expand expand_as broadcast_to
    broadcast_arrays broadcast_tensors T mT H mH t t_ transpose transpose_ permute permute_dims
    swapaxes swapaxes_ swapdims swapdims_ moveaxis movedim rollaxis matrix_transpose"""
)
SAME_IF_ROW_MAJOR = _names("reshape reshape_as ravel contiguous ascontiguousarray")
VIEWS_EACH = _names("atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_tensors")
# A view in one library or with some options, and otherwise a copy.
SHARES_OR_COPIES = _names(
    """flatten flip fliplr flipud rot90 astype to type type_as float double cpu cuda asfortranarray
    require frombuffer nditer device_put block_until_ready"""
)
# The entries of containers pass through these.
PASSES_ENTRIES = _names("list tuple reversed sorted iter values")

OVERWRITES = _names(
    """fill fill_ zero_ copy_ copyto deep_copy normal_ uniform_ random_ bernoulli_ exponential_
    log_normal_ zeros_ ones_ constant_ eye_"""
)
WRITES_SOME = _names(
    """put putmask place put_along_axis fill_diagonal fill_diagonal_ masked_fill_ masked_scatter_
    index_fill_ index_copy_ index_put_ scatter_ put_ setitem"""
)
# So does each other name that ends in one underscore.
UPDATES = _names("iadd isub imul itruediv ifloordiv imod ipow imatmul iand ior ixor")
UPDATES_AS_METHOD = _names("sort partition")
RESIZES = _names("resize_ resize_as_ set_ as_strided_")

# Methods of Python's containers.
STORES = _names("append appendleft extend insert add update setdefault put put_nowait")
