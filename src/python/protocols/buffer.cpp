#include "python/protocols/buffer.hpp"

#include <memory>
#include <type_traits>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

static_assert(std::is_same_v<Py_ssize_t, std::int64_t>, "viewbridge needs a 64-bit Linux");

bool asks(int flags, int request) { return (flags & request) == request; }

void require_layout(const vb_array& array, int flags) {
  const bool right = core::is_dense(array, VB_LAYOUT_RIGHT);
  const bool left = core::is_dense(array, VB_LAYOUT_LEFT);
  if ((!right && (asks(flags, PyBUF_C_CONTIGUOUS) || !asks(flags, PyBUF_STRIDES))) ||
      (!left && asks(flags, PyBUF_F_CONTIGUOUS)) ||
      (!left && !right && asks(flags, PyBUF_ANY_CONTIGUOUS))) {
    throw core::Refusal("the reader wants contiguous memory, and " + mention(array) +
                        " has strides " +
                        core::tuple_text(core::byte_strides(array).data(), array.rank) +
                        ". Use to_numpy(copy=True).");
  }
}

void require_exportable(const vb_array& array, int flags) {
  require_host_readable(array);
  // This is how torch.asarray asks, and it would take the bytes for a flat array of float32.
  if (!asks(flags, PyBUF_FORMAT)) {
    throw core::Refusal("the reader ignores the element type of " + mention(array) +
                        ". Use to_torch or to_numpy, or memoryview(view) for the bytes.");
  }
  if (core::info(array.dtype).buffer_format == nullptr) {
    throw core::Refusal("the protocol has no bfloat16. Use to_numpy or to_torch.");
  }
  if (asks(flags, PyBUF_WRITABLE) && array.readonly != 0) {
    throw core::Refusal("the reader wants to write, and " + mention(array) + " is read-only.");
  }
  require_layout(array, flags);
}

void fill(nb::handle view, Py_buffer& buffer, int flags) {
  require_exportable(array_of(view), flags);
  nb::object holder = hand_over(view, core::Side::host);
  vb_array& array = view_of(holder).array;
  auto strides = std::make_unique<core::Axes>(core::byte_strides(array));
  buffer.buf = readable_address(array);
  buffer.len = core::element_count(array) * array.dtype.itemsize;
  buffer.itemsize = array.dtype.itemsize;
  buffer.readonly = array.readonly;
  buffer.format = const_cast<char*>(core::info(array.dtype).buffer_format);
  buffer.ndim = asks(flags, PyBUF_ND) ? array.rank : 1;
  buffer.shape = asks(flags, PyBUF_ND) ? array.extents : nullptr;
  buffer.strides = asks(flags, PyBUF_STRIDES) ? strides->data() : nullptr;
  buffer.suboffsets = nullptr;
  buffer.internal = strides.release();
  buffer.obj = holder.release().ptr();
}

}  // namespace

int get_buffer(PyObject* view, Py_buffer* buffer, int flags) {
  buffer->obj = nullptr;
  const auto action = [&] { core::in_operation("buffer", [&] { fill(view, *buffer, flags); }); };
  return status_of(action, PyExc_BufferError) == VB_OK ? 0 : -1;
}

void release_buffer(PyObject* /*view*/, Py_buffer* buffer) {
  delete static_cast<core::Axes*>(buffer->internal);
}

}  // namespace viewbridge::python
