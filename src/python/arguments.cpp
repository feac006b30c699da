#include "python/arguments.hpp"

#include <string>

#include "core/array.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/numpy_api.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

std::string member_name(nb::handle member) {
  const nb::object name = nb::getattr(member, "name", member);
  return PyUnicode_Check(name.ptr()) ? text_of(name) : "";
}

}  // namespace

std::string shown(nb::handle value) {
  constexpr Py_ssize_t longest = 200;
  try {
    const nb::str text = nb::repr(value);
    if (PyUnicode_GET_LENGTH(text.ptr()) <= longest) return text_of(text);
    return text_of(checked(PyUnicode_Substring(text.ptr(), 0, longest))) + "...";
  } catch (const nb::python_error& error) {
    // Python does not print an integer of thousands of digits.
    if (!error.matches(PyExc_Exception)) throw;
    return (PyLong_Check(value.ptr()) ? "a huge " : "an unprintable ") + class_name(value);
  }
}

nb::object plain_number(nb::handle value) {
  // A masked array's item means nothing.
  if (PyLong_Check(value.ptr()) || PyArray_IsScalar(value.ptr(), Generic) ||
      !nb::hasattr(value, "item") || is_instance(value, "numpy.ma", "MaskedArray")) {
    return nb::borrow(value);
  }
  try {
    return value.attr("item")();
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return nb::borrow(value);  // it has another size, and the caller says what it expected
  }
}

std::int64_t read_integer(nb::handle value, const char* expected) {
  const std::int64_t number = PyNumber_AsSsize_t(plain_number(value).ptr(), PyExc_OverflowError);
  if (number != -1 || PyErr_Occurred() == nullptr) return number;
  PyErr_Clear();
  throw core::Refusal(std::string("expected ") + expected + " that is an integer of 63 bits, got " +
                      shown(value) + ".");
}

vb_array read_shape(nb::handle shape, vb_dtype dtype) {
  // A View is no sequence to Python.
  if (is_view(shape) && array_of(shape).rank == 1) {
    core::require_supported_rank(array_of(shape).extents[0]);
    return read_shape(nb::tuple(shape), dtype);
  }
  const Py_ssize_t rank = PySequence_Size(shape.ptr());
  core::Axes extents{};
  if (rank < 0) {
    PyErr_Clear();
    extents[0] = read_integer(shape, "a shape of extents, or one extent");
    return core::describe_shape(dtype, 1, extents.data());
  }
  core::require_supported_rank(rank);
  for (Py_ssize_t axis = 0; axis < rank; ++axis) {
    extents[axis] = read_integer(checked(PySequence_GetItem(shape.ptr(), axis)), "an extent");
  }
  return core::describe_shape(dtype, rank, extents.data());
}

vb_dtype read_dtype(nb::handle dtype) {
  const bool is_torch = class_name(dtype) == "torch.dtype";
  if (is_torch || PyUnicode_Check(dtype.ptr())) {
    const std::string name = text_of(dtype).substr(is_torch ? sizeof("torch") : 0);
    for (const core::DTypeInfo& known : core::dtypes) {
      if (name == known.name) return known.dtype;
    }
  }
  try {
    return dtype_from_numpy(reinterpret_cast<PyArray_Descr*>(parse_numpy_dtype(dtype).ptr()));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw core::Refusal("expected a dtype such as 'float64', got " + shown(dtype) + ".");
  }
}

std::int32_t read_space(nb::handle space) {
  const std::string name = member_name(space);
  for (std::size_t code = 0; code < core::spaces.size(); ++code) {
    if (name == core::spaces[code].name) return static_cast<std::int32_t>(code);
  }
  throw core::Refusal("expected a memory space such as HostSpace or CudaSpace, got " +
                      shown(space) + ". Use a member of viewbridge.MemorySpace.");
}

std::int32_t read_dense_layout(nb::handle layout) {
  const std::string name = member_name(layout);
  for (const std::int32_t code : {VB_LAYOUT_RIGHT, VB_LAYOUT_LEFT}) {
    if (name == core::layout_names.at(code)) return code;
  }
  throw core::Refusal("expected LayoutRight or LayoutLeft, got " + shown(layout) +
                      ". For other strides, slice a View.");
}

std::optional<std::int64_t> read_device(nb::handle device) {
  if (device.is_none()) return std::nullopt;
  return read_integer(device, "a device");
}

}  // namespace viewbridge::python
