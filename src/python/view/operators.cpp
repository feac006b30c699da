#include "python/view/operators.hpp"

#include <string>

#include "array/errors.hpp"
#include "python/frameworks/framework.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/import_array.hpp"
#include "python/protocols/tensor_import.hpp"
#include "python/view/values.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

constexpr const char* operator_name = "View operator";

[[noreturn]] void refuse_operation(const std::string& reason) {
  throw core::Refusal(reason + " To work on one library's arrays, use vb.takes or view.to_xp().");
}

[[noreturn]] void refuse_operand(nb::handle other) {
  refuse_operation("a View cannot be combined with a " + class_name(other) + " in this way.");
}

/// The library that `other` belongs to, so that a View combines with the arrays of each.
Library library_of(nb::handle other) {
  if (PyArray_Check(other.ptr())) return Library::numpy;
  if (is_tensor(other)) return Library::torch;
  if (is_instance(other, "cupy", "ndarray")) return Library::cupy;
  return is_instance(other, "dpnp", "ndarray") ? Library::dpnp : Library::xp;
}

nb::object shared_with(Library library, nb::handle array) {
  try {
    const nb::object view = as_view(array);
    return framework_for(library, array_of(view)).share(view);
  } catch (const core::Refusal& refusal) {
    refuse_operation(refusal.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    refuse_operation("the library that computes in this memory space is missing: " +
                     text_of(error.value()) + ".");
  }
}

/// Two operands, of which at least one was a View and now is an array.
struct Operands {
  Operands(nb::handle first, nb::handle second)
      : library(library_of(is_view(first) ? second : first)),
        left(is_view(first) ? shared_with(library, first) : nb::borrow(first)),
        right(is_view(second) ? shared_with(library, second) : nb::borrow(second)) {}

  Library library;
  nb::object left;
  nb::object right;
};

template <class Action>
PyObject* as_operator(const Action& action) {
  return result_of([&] { return core::in_operation(operator_name, action); });
}

PyObject* apply_unary(unaryfunc operation, PyObject* view) {
  return as_operator([&] { return checked(operation(shared_with(Library::xp, view).ptr())); });
}

PyObject* apply_binary(binaryfunc operation, PyObject* left, PyObject* right) {
  return as_operator([&] {
    // `tensor += view` comes here too, once PyTorch has declined, and would only rebind the name.
    if (!is_view(left) && (PyNumber_Check(left) == 0 || is_array(left))) refuse_operand(left);
    const Operands operands(left, right);
    return checked(operation(operands.left.ptr(), operands.right.ptr()));
  });
}

PyObject* apply_in_place(binaryfunc operation, PyObject* view, PyObject* other) {
  return as_operator([&] {
    try {
      require_assignable(array_of(view));
    } catch (const core::Refusal& refusal) {
      refuse_operation(refusal.what());
    }
    Operands operands(view, other);
    // NumPy would let an array such as JAX's take over, and make a new result.
    if (operands.library == Library::xp && is_array(other) && !is_view(other)) {
      operands.right = shared_with(Library::xp, other);
    }
    const nb::object result = checked(operation(operands.left.ptr(), operands.right.ptr()));
    if (!result.is(operands.left)) refuse_operand(other);
    return nb::borrow(view);
  });
}

bool may_hold_numbers(nb::handle object) {
  return PyNumber_Check(object.ptr()) != 0 || is_array(object) ||
         (PySequence_Check(object.ptr()) != 0 && !PyUnicode_Check(object.ptr()));
}

nb::object compared(nb::handle view, nb::handle other, int relation) {
  const Operands operands(view, other);
  nb::object result =
      checked(PyObject_RichCompare(operands.left.ptr(), operands.right.ptr(), relation));
  // Both have declined, and Python has compared their identities.
  if (PyBool_Check(result.ptr())) refuse_operand(other);
  return result;
}

PyObject* compare_view(PyObject* view, PyObject* other, int relation) {
  if (!may_hold_numbers(other)) Py_RETURN_NOTIMPLEMENTED;
  return as_operator([&] { return compared(view, other, relation); });
}

int view_contains(PyObject* view, PyObject* value) {
  if (!may_hold_numbers(value)) return 0;
  const nb::object found =
      nb::steal(as_operator([&] { return compared(view, value, Py_EQ).attr("any")(); }));
  return found.is_valid() ? PyObject_IsTrue(found.ptr()) : -1;
}

PyObject* power(PyObject* base, PyObject* exponent) {
  return PyNumber_Power(base, exponent, Py_None);
}

PyObject* power_in_place(PyObject* base, PyObject* exponent) {
  return PyNumber_InPlacePower(base, exponent, Py_None);
}

PyObject* power_slot(PyObject* base, PyObject* exponent, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return apply_binary(&power, base, exponent);
}

PyObject* power_in_place_slot(PyObject* base, PyObject* exponent, PyObject* /*modulus*/) {
  return apply_in_place(&power_in_place, base, exponent);
}

template <class Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

template <unaryfunc Operation>
PyObject* unary(PyObject* view) {
  return apply_unary(Operation, view);
}

template <binaryfunc Operation>
PyObject* binary(PyObject* left, PyObject* right) {
  return apply_binary(Operation, left, right);
}

template <binaryfunc Operation>
PyObject* in_place(PyObject* view, PyObject* other) {
  return apply_in_place(Operation, view, other);
}

}  // namespace

std::vector<PyType_Slot> operator_slots() {
  return {slot(Py_tp_richcompare, &compare_view),
          // By identity, as for a tensor, so that a View can be a key.
          slot(Py_tp_hash, PyBaseObject_Type.tp_hash), slot(Py_sq_contains, &view_contains),
          slot(Py_nb_negative, &unary<PyNumber_Negative>),
          slot(Py_nb_positive, &unary<PyNumber_Positive>),
          slot(Py_nb_absolute, &unary<PyNumber_Absolute>),
          slot(Py_nb_invert, &unary<PyNumber_Invert>), slot(Py_nb_add, &binary<PyNumber_Add>),
          slot(Py_nb_subtract, &binary<PyNumber_Subtract>),
          slot(Py_nb_multiply, &binary<PyNumber_Multiply>),
          slot(Py_nb_matrix_multiply, &binary<PyNumber_MatrixMultiply>),
          slot(Py_nb_true_divide, &binary<PyNumber_TrueDivide>),
          slot(Py_nb_floor_divide, &binary<PyNumber_FloorDivide>),
          slot(Py_nb_remainder, &binary<PyNumber_Remainder>),
          slot(Py_nb_divmod, &binary<PyNumber_Divmod>), slot(Py_nb_power, &power_slot),
          slot(Py_nb_lshift, &binary<PyNumber_Lshift>),
          slot(Py_nb_rshift, &binary<PyNumber_Rshift>), slot(Py_nb_and, &binary<PyNumber_And>),
          slot(Py_nb_or, &binary<PyNumber_Or>), slot(Py_nb_xor, &binary<PyNumber_Xor>),
          slot(Py_nb_inplace_add, &in_place<PyNumber_InPlaceAdd>),
          slot(Py_nb_inplace_subtract, &in_place<PyNumber_InPlaceSubtract>),
          slot(Py_nb_inplace_multiply, &in_place<PyNumber_InPlaceMultiply>),
          slot(Py_nb_inplace_matrix_multiply, &in_place<PyNumber_InPlaceMatrixMultiply>),
          slot(Py_nb_inplace_true_divide, &in_place<PyNumber_InPlaceTrueDivide>),
          slot(Py_nb_inplace_floor_divide, &in_place<PyNumber_InPlaceFloorDivide>),
          slot(Py_nb_inplace_remainder, &in_place<PyNumber_InPlaceRemainder>),
          slot(Py_nb_inplace_power, &power_in_place_slot),
          slot(Py_nb_inplace_lshift, &in_place<PyNumber_InPlaceLshift>),
          slot(Py_nb_inplace_rshift, &in_place<PyNumber_InPlaceRshift>),
          slot(Py_nb_inplace_and, &in_place<PyNumber_InPlaceAnd>),
          slot(Py_nb_inplace_or, &in_place<PyNumber_InPlaceOr>),
          slot(Py_nb_inplace_xor, &in_place<PyNumber_InPlaceXor>)};
}

}  // namespace viewbridge::python
