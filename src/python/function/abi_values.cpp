#include "python/function/abi_values.hpp"

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>

#include "array/errors.hpp"
#include "call/arguments.hpp"
#include "call/values.hpp"
#include "device/order/ordering.hpp"
#include "python/function/communicator.hpp"
#include "python/protocols/import_array.hpp"
#include "python/protocols/kokkos_import.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

nb::object number_object(const vb_scalar& scalar) {
  switch (scalar.dtype.kind) {
    case VB_BOOL:
      return nb::bool_(scalar.integer != 0);
    case VB_INT:
      return nb::int_(scalar.integer);
    case VB_UINT:
      return nb::int_(static_cast<std::uint64_t>(scalar.integer));
    case VB_COMPLEX:
      return checked(PyComplex_FromDoubles(scalar.real, scalar.imaginary));
    default:
      return nb::float_(scalar.real);
  }
}

[[noreturn]] void refuse_value(const std::string& expected, nb::handle object) {
  PyErr_Clear();
  constexpr std::size_t longest = 80;
  const nb::object text = nb::steal(PyObject_Str(object.ptr()));
  PyErr_Clear();
  throw core::Refusal("expected " + expected + ", got " + class_name(object) + " " +
                      (text ? text_of(text).substr(0, longest) : "") +
                      ". Give that type, or change the one that C++ asks for.");
}

/// The Python number inside a NumPy scalar or a one-element array of any library. This detaches it,
/// and keeps a complex value from passing as a real one.
nb::object number_inside(nb::handle object) {
  if (PyFloat_CheckExact(object.ptr()) || PyLong_Check(object.ptr())) return nb::borrow(object);
  // A masked value's item is a zero that means nothing. The `mask` of pandas is a method.
  const nb::object mask = nb::steal(PyObject_GetAttrString(object.ptr(), "mask"));
  const bool is_masked =
      mask && PyCallable_Check(mask.ptr()) == 0 && PyObject_IsTrue(mask.ptr()) == 1;
  PyErr_Clear();
  if (is_masked) return nb::none();
  nb::object item = nb::steal(PyObject_CallMethod(object.ptr(), "item", nullptr));
  PyErr_Clear();
  if (!item && !PyBytes_Check(object.ptr()) && !PyByteArray_Check(object.ptr()) &&
      is_array(object)) {
    item = nb::steal(result_of([&] { return as_view(object).attr("item")(); }));
    PyErr_Clear();
  }
  return item ? item : nb::borrow(object);
}

std::optional<vb_scalar> widest_number(nb::handle object, vb_dtype dtype) {
  const nb::object number = number_inside(object);
  vb_scalar scalar{{dtype.kind, 8}, 0, 0, 0};
  if (dtype.kind == VB_COMPLEX) {
    const Py_complex value = PyComplex_AsCComplex(number.ptr());
    scalar = {{VB_COMPLEX, 16}, 0, value.real, value.imag};
  } else if (dtype.kind == VB_FLOAT) {
    scalar.real = PyFloat_AsDouble(number.ptr());
    // NumPy's longdouble and a Decimal become infinite without an error.
    if (std::isinf(scalar.real) &&
        PyObject_RichCompareBool(number.ptr(), nb::float_(scalar.real).ptr(),
                                 scalar.real > 0 ? Py_LT : Py_GT) == 1) {
      refuse_value("a number in the range of double", object);
    }
  } else if (const nb::object index = nb::steal(PyNumber_Index(number.ptr()))) {
    scalar.dtype.kind = dtype.kind == VB_INT ? VB_INT : VB_UINT;
    scalar.integer = dtype.kind == VB_INT
                         ? PyLong_AsLongLong(index.ptr())
                         : static_cast<std::int64_t>(PyLong_AsUnsignedLongLong(index.ptr()));
  }
  return PyErr_Occurred() == nullptr ? std::optional(scalar) : std::nullopt;
}

vb_scalar read_number(nb::handle object, const vb_wanted& wanted) {
  std::optional<vb_scalar> scalar = widest_number(object, wanted.dtype);
  if (!scalar) refuse_value(call::describe(wanted), object);
  try {
    return call::convert({VB_SCALAR_ARGUMENT, &*scalar}, wanted);
  } catch (const core::Refusal&) {
    const bool is_real = wanted.dtype.kind == VB_FLOAT || wanted.dtype.kind == VB_COMPLEX;
    refuse_value(is_real ? "a number in the range of float" : call::describe(wanted), object);
  }
}

}  // namespace

nb::object export_array(vb_array array) {
  call::admit(array);
  // Python may hold an array over this memory from an earlier call, and use that.
  if (core::device_can_read(array.space)) {
    core::order_after_queued(core::place_of(array), core::Side::device);
  }
  return make_view(array, Role::shared, extension_view_type);
}

nb::object to_object(const vb_argument& value) {
  switch (value.kind) {
    case VB_SCALAR_ARGUMENT:
      return number_object(*static_cast<const vb_scalar*>(value.value));
    case VB_TEXT_ARGUMENT: {
      const auto& text = *static_cast<const vb_text*>(value.value);
      return decoded({text.data, text.length}, "surrogateescape");
    }
    case VB_ARRAY_ARGUMENT:
      return export_array(*static_cast<const vb_array*>(value.value));
    case VB_OBJECT_ARGUMENT:
      return nb::borrow(static_cast<PyObject*>(value.value));
    case VB_COMMUNICATOR_ARGUMENT:
      return communicator_object(*static_cast<const vb_communicator*>(value.value));
    case VB_NONE_ARGUMENT:
      return nb::none();
    default:
      throw core::Refusal("expected a number, a string, a View or a Python object, got the kind " +
                          std::to_string(value.kind) + ".");
  }
}

nb::object name_of(const vb_named& named) {
  struct Known {
    std::string text;
    nb::object name;
  };
  static auto& recent = *new std::array<Known, 512>;  // never destroyed: Python may end first
  const std::string_view text(named.name, named.length);
  std::size_t hash = text.size();
  for (const char letter : text) hash = (hash * 31) + static_cast<unsigned char>(letter);
  Known& known = recent[hash % recent.size()];
  if (!known.name || known.text != text) {
    PyObject* name = decoded(text, "surrogateescape").release().ptr();
    PyUnicode_InternInPlace(&name);
    known = {std::string(text), nb::steal(name)};
  }
  return known.name;
}

Converted::Converted(nb::handle object, const vb_wanted& wanted, const vb_instance* instance)
    : argument{wanted.kind, nullptr} {
  if (wanted.kind == VB_SCALAR_ARGUMENT) {
    scalar_ = read_number(object, wanted);
    argument.value = &scalar_;
  } else if (wanted.kind == VB_TEXT_ARGUMENT) {
    const nb::object bytes =
        nb::steal(PyUnicode_AsEncodedString(object.ptr(), "utf-8", "surrogateescape"));
    if (!bytes) refuse_value("a str", object);
    text_ = {PyBytes_AS_STRING(bytes.ptr()),
             static_cast<std::size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
    kept_ = keep_for_host(bytes);
    argument.value = &text_;
  } else if (wanted.kind == VB_ARRAY_ARGUMENT) {
    array_ = wanted.requirement != nullptr
                 ? import_for_kokkos(object, *wanted.requirement, instance)
                 : import_for_host(object);
    kept_ = core::Kept(array_.keeper);
    argument.value = &array_;
  } else if (wanted.kind == VB_OBJECT_ARGUMENT) {
    argument.value = object.ptr();
  }
}

Converted::~Converted() {
  // The host did not keep the array, and whoever made the call has ordered the host's kernels.
  if (argument.kind == VB_ARRAY_ARGUMENT &&
      __atomic_load_n(&kept_.get()->count, __ATOMIC_ACQUIRE) == 1 &&
      core::device_can_read(array_.space)) {
    set_role(view_of(kept_object(kept_.get())), Role::lent);
  }
}

}  // namespace viewbridge::python
