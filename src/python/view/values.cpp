#include "python/view/values.hpp"

#include <array>
#include <optional>
#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "array/subview.hpp"
#include "device/copies/copy.hpp"
#include "device/events.hpp"
#include "python/frameworks/framework.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/arguments.hpp"
#include "python/view/numbers.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;

nb::object to_ndarray(nb::handle values, PyArray_Descr* dtype) {
  Py_XINCREF(dtype);
  return checked(PyArray_FromAny(values.ptr(), dtype, 0, 0, NPY_ARRAY_FORCECAST, nullptr));
}

/// Whether `after` holds the numbers of `before`, which floating-point types may round.
bool keeps_values(nb::handle before, nb::handle after, vb_dtype dtype) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  const bool rounds = dtype.kind == VB_FLOAT || dtype.kind == VB_BFLOAT || dtype.kind == VB_COMPLEX;
  const nb::object is_finite = numpy.attr("isfinite");
  return (rounds ? numpy.attr("array_equal")(is_finite(before), is_finite(after))
                 : numpy.attr("array_equal")(before, after))
      .is(Py_True);
}

/// Empty if a value does not survive.
nb::object cast_with_checks(nb::handle values, nb::handle found, vb_dtype dtype) {
  const nb::object quiet = nb::module_::import_("numpy").attr("errstate")("all"_a = "ignore");
  quiet.attr("__enter__")();
  nb::object result = nb::steal(result_of([&] { return to_ndarray(values, numpy_dtype(dtype)); }));
  if (!result.is_valid()) PyErr_Clear();
  quiet.attr("__exit__")(nb::none(), nb::none(), nb::none());
  return result.is_valid() && keeps_values(found, result, dtype) ? result : nb::object();
}

nb::object cast_values(nb::handle values, vb_dtype dtype) {
  PyArray_Descr* wanted = numpy_dtype(dtype);
  nb::object found = to_ndarray(values, nullptr);
  // NumPy has no type for an integer past 64 bits.
  if (PyLong_Check(values.ptr()) && PyArray_ISOBJECT(as_ndarray(found))) {
    const double nearest = PyLong_AsDouble(values.ptr());
    if (PyErr_Occurred() == nullptr) found = to_ndarray(nb::float_(nearest), nullptr);
    PyErr_Clear();
  }
  PyArrayObject* array = as_ndarray(found);
  if (PyArray_CanCastTypeTo(PyArray_DESCR(array), wanted, NPY_SAFE_CASTING) != 0) {
    return to_ndarray(found, wanted);
  }
  const bool is_number = PyArray_ISNUMBER(array) || PyArray_ISUSERDEF(array);
  if (is_number && (!PyArray_ISCOMPLEX(array) || dtype.kind == VB_COMPLEX)) {
    nb::object result = cast_with_checks(values, found, dtype);
    if (result.is_valid()) return result;
  }
  const std::string given =
      PyArray_NDIM(array) == 0
          ? shown(values)
          : "values of dtype " + text_of(found.attr("dtype")) + " that it cannot";
  throw core::Refusal(std::string("expected numbers that ") + core::info(dtype).name +
                      " can hold, got " + given + ". Round or cast them first.");
}

void write(const vb_array& destination, const vb_array& source) {
  if (core::element_count(source) != 1 || source.space != VB_HOST_SPACE) {
    core::copy_with_event(destination, core::broadcast(source, destination));
    return;
  }
  // As in C++, writing one element is no deep copy.
  std::optional<core::CopyEvent> event;
  if (destination.rank != 0) event.emplace(destination, source);
  // Through a copy, since the element may be one of those that are written.
  alignas(16) std::array<char, 16> element{};
  core::copy(core::repeated(element.data(), source), source);
  core::fill(destination, element.data());
}

void deep_copy(nb::handle to, nb::handle from) {
  const Imported destination = import_to_copy(to);
  require_assignable(destination.array);
  if (!is_array(from)) {
    const Imported value = import_array(cast_values(from, destination.array.dtype));
    if (value.array.rank != 0) {
      throw core::Refusal("expected an array or a number as the source, got " + class_name(from) +
                          ". Make an array of it, or assign it with view[...] = values.");
    }
    write(destination.array, value.array);
    return;
  }
  const Imported source = import_to_copy(from);
  if (source.array.rank == 0) {
    assign_values(destination.array, make_view(source.array, Role::shared));
    return;
  }
  core::require_alike(destination.array, source.array);
  write(destination.array, source.array);
}

}  // namespace

void require_assignable(const vb_array& destination) {
  if (destination.readonly != 0) {
    throw core::Refusal(mention(destination) + " is read-only. Write to a copy of it.");
  }
  if (core::has_repeats(destination)) {
    throw core::Refusal("expected a destination whose elements are distinct, got strides " +
                        text_of(strides_of(destination)) + ". Write to a copy of it.");
  }
}

void assign_values(const vb_array& destination, nb::handle values) {
  require_assignable(destination);
  nb::object host_values = nb::borrow(values);
  if (!PyArray_CheckExact(values.ptr()) && is_array(values)) {
    const Imported source = import_to_copy(values);
    if (core::same_dtype(source.array.dtype, destination.dtype)) {
      write(destination, source.array);
      return;
    }
    const bool is_number = core::element_count(source.array) == 1;
    if (!is_number && !core::host_can_read(source.array.space)) {
      core::require_alike(destination, core::broadcast(source.array, destination));
    }
    host_values = is_number ? read_element(source.array)
                            : numpy_framework().share(make_view(source.array, Role::shared));
  }
  write(destination, import_array(cast_values(host_values, destination.dtype)).array);
}

void add_deep_copy(nb::module_& module) {
  module.def(
      "deep_copy",
      [](nb::handle to, nb::handle from) {
        core::in_operation("deep_copy", [&] { deep_copy(to, from); });
      },
      "dst"_a.none(), "src"_a.none(),
      "Copy between two arrays of one shape and dtype, in any spaces and with any strides.\n\n"
      "The arrays may overlap. A number, or an array of rank 0, fills `dst`.");
}

}  // namespace viewbridge::python
