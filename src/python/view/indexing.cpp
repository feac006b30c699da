#include "python/view/indexing.hpp"

#include <string>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/subview.hpp"
#include "python/numpy_api.hpp"
#include "python/view/arguments.hpp"
#include "python/view/numbers.hpp"
#include "python/view/values.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

[[noreturn]] void fail(PyObject* type, const std::string& text) {
  PyErr_Format(type, "%s", text.c_str());
  throw nb::python_error();
}

/// Any library's bool is a mask to NumPy, and an array of one integer is still an array.
bool is_plain_integer(nb::handle key) {
  if (PyLong_Check(key.ptr())) return !PyBool_Check(key.ptr());
  if (PyArray_IsScalar(key.ptr(), Integer)) return true;
  if (PyIndex_Check(key.ptr()) == 0 || PyObject_Size(key.ptr()) >= 0) return false;
  PyErr_Clear();
  return text_of(nb::getattr(key, "dtype", nb::none())).find("bool") == std::string::npos;
}

std::int64_t read_index(nb::handle key, const core::SubviewBuilder& builder) {
  const bool is_integer = is_plain_integer(key);
  const std::int64_t index = is_integer ? PyNumber_AsSsize_t(key.ptr(), nullptr) : 0;
  if (!is_integer || PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    fail(PyExc_IndexError, "View index: expected integers, slices, ... or None, got " +
                               class_name(key) + ". For masks and lists, index view.to_xp().");
  }
  if (index < -builder.extent() || index >= builder.extent()) {
    fail(PyExc_IndexError, "View index: " + shown(checked(PyNumber_Index(key.ptr()))) +
                               " is out of bounds for axis " + std::to_string(builder.axis()) +
                               " with extent " + std::to_string(builder.extent()) + ".");
  }
  return index < 0 ? index + builder.extent() : index;
}

void apply_slice(nb::handle slice, core::SubviewBuilder& builder) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
  const Py_ssize_t count = PySlice_AdjustIndices(builder.extent(), &start, &stop, step);
  builder.slice(start, count, step);
}

struct Selection {
  vb_array array;
  bool is_element;
};

Selection select(const vb_array& whole, nb::handle key) {
  const nb::tuple keys =
      PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
  int indexed = 0;
  int ellipses = 0;
  for (const nb::handle part : keys) {
    ellipses += part.is(Py_Ellipsis) ? 1 : 0;
    indexed += part.is(Py_Ellipsis) || part.is_none() ? 0 : 1;
  }
  if (ellipses > 1) fail(PyExc_IndexError, "View index: expected one ... at most, got several.");
  if (indexed > whole.rank) {
    fail(PyExc_IndexError, "View index: too many indices for shape " + text_of(shape_of(whole)) +
                               ", got " + std::to_string(indexed) + ".");
  }
  core::SubviewBuilder builder(whole);
  for (const nb::handle part : keys) {
    if (part.is(Py_Ellipsis)) {
      builder.keep(whole.rank - indexed);
    } else if (part.is_none()) {
      builder.insert_axis();
    } else if (PySlice_Check(part.ptr())) {
      apply_slice(part, builder);
    } else {
      builder.take(read_index(part, builder));
    }
  }
  const vb_array part = builder.finish();
  return {part, part.rank == 0 && ellipses == 0};
}

std::int64_t first_extent(const vb_array& array) {
  if (array.rank == 0) fail(PyExc_TypeError, "A View of rank 0 has no length. Read view[()].");
  return array.extents[0];
}

}  // namespace

PyObject* get_item(PyObject* view, PyObject* key) {
  return result_of([&] {
    return core::in_operation("View index", [&] {
      const auto [part, is_element] = select(array_of(view), key);
      return is_element ? read_element(part) : derive_view(view, part);
    });
  });
}

int set_item(PyObject* view, PyObject* key, PyObject* values) {
  const auto action = [&] {
    if (values == nullptr) fail(PyExc_TypeError, "A View's elements cannot be deleted.");
    core::in_operation("View assignment",
                       [&] { assign_values(select(array_of(view), key).array, values); });
  };
  return status_of(action) == VB_OK ? 0 : -1;
}

Py_ssize_t length(PyObject* view) {
  Py_ssize_t extent = -1;
  status_of([&] { extent = first_extent(array_of(view)); });
  return extent;
}

PyObject* iterate(PyObject* view) {
  return result_of([&] {
    const nb::module_ builtins = nb::module_::import_("builtins");
    const nb::object indices = builtins.attr("range")(first_extent(array_of(view)));
    return builtins.attr("map")(nb::handle(view).attr("__getitem__"), indices);
  });
}

int is_true(PyObject* view) {
  int truth = -1;
  status_of([&] {
    const vb_array& array = array_of(view);
    if (core::element_count(array) != 1) {
      fail(PyExc_ValueError, "The truth of a View of shape " + text_of(shape_of(array)) +
                                 " is ambiguous. Test its size, or compare it with None.");
    }
    truth = PyObject_IsTrue(read_element(array).ptr());
  });
  return truth;
}

}  // namespace viewbridge::python
