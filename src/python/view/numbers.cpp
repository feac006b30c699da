#include "python/view/numbers.hpp"

#include <array>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/subview.hpp"
#include "device/copies/copy.hpp"
#include "device/memory/fault_flags.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

nb::object item_of(const char* operation, nb::handle object) {
  return core::in_operation(operation, [&] {
    const nb::object view = as_view(object);
    const vb_array& array = array_of(view);
    if (core::element_count(array) != 1) {
      throw core::Refusal("expected a View of one element, got shape " + text_of(shape_of(array)) +
                          ". Index it first.");
    }
    return read_element(array).attr("item")();
  });
}

/// As in NumPy, an array with an axis is never an index: it would select in another way.
nb::object index_in(nb::handle object) {
  const nb::object view = as_view(object);
  const vb_array& array = array_of(view);
  if (array.rank != 0 || (array.dtype.kind != VB_INT && array.dtype.kind != VB_UINT)) {
    throw core::Refusal("index: expected an integer View of rank 0, got shape " +
                        text_of(shape_of(array)) + " and dtype " + core::info(array.dtype).name +
                        ". Use int(view) for its one element.");
  }
  return item_of("index", view);
}

void add_number_conversion(const char* method, PyTypeObject* type) {
  add_method(method, [type](nb::handle self) {
    return nb::handle(reinterpret_cast<PyObject*>(type))(item_of(type->tp_name, self));
  });
}

}  // namespace

nb::object read_element(const vb_array& array) {
  alignas(16) std::array<char, 16> element{};
  core::copy(core::repeated(element.data(), array), array);
  if (core::belongs_to_device(array.space)) core::report_faults();
  return checked(PyArray_Scalar(element.data(), numpy_dtype(array.dtype), nullptr));
}

void add_number_conversions() {
  add_method(
      "item", [](nb::handle self) { return item_of("item", self); },
      "The only element, as a Python number. `float`, `int` and `complex` work too. A View of "
      "another size raises `ConversionError`.");
  add_method("__index__", &index_in);
  add_number_conversion("__int__", &PyLong_Type);
  add_number_conversion("__float__", &PyFloat_Type);
  add_number_conversion("__complex__", &PyComplex_Type);
}

}  // namespace viewbridge::python
