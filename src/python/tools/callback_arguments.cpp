#include "python/tools/callback_arguments.hpp"

#include <array>

#include "core/errors.hpp"
#include "python/tools/tuning_callbacks.hpp"
#include "tools/signatures.hpp"

namespace viewbridge::python {
namespace {

nb::object argument_of(char letter, const tools::Event& event, std::size_t position) {
  switch (letter) {
    case 's':
      return label_text(event.text(position));
    case 'h':
      return argument_classes.attr("SpaceHandle")(label_text(event.text(position)));
    case 'w':
      return label_text(event.text(position)).attr("split")();
    case 'b':
      return nb::bool_(event.number(position) != 0);
    case 'd':
      if (event.number(position) == 0) return nb::none();
      return argument_classes.attr("DeviceInfo")(*event.pointer<std::size_t>(position));
    default:
      return checked(PyLong_FromUnsignedLongLong(event.number(position)));
  }
}

std::uint64_t read_index(nb::handle result) {
  const nb::object number = nb::steal(PyNumber_Index(result.ptr()));
  const std::uint64_t index = number.is_valid() ? PyLong_AsUnsignedLongLong(number.ptr()) : -1;
  if (index != UINT64_MAX || PyErr_Occurred() == nullptr) return index;
  PyErr_Clear();
  throw core::Refusal("expected this callback to return an index from 0 to 2**64 - 1, got " +
                      text_of(nb::repr(result)) + ". Return 0 if you have no use for one.");
}

}  // namespace

nb::object label_text(std::string_view label) {
  return checked(PyUnicode_DecodeUTF8(label.data(), static_cast<Py_ssize_t>(label.size()),
                                      "backslashreplace"));
}

void call_with_event(nb::handle function, const tools::Event& event, tools::Token& token) {
  if (event.slot() >= tools::Slot::declare_output_type) {
    call_tuning_callback(function, event);
    return;
  }
  const std::string_view signature = tools::signature_of(event.slot());
  std::array<nb::object, 7> arguments;
  std::array<PyObject*, 8> stack{};  // the first is room for a bound method to put `self`
  for (std::size_t position = 0; position < signature.size(); ++position) {
    arguments[position] = signature[position] == 'i'
                              ? checked(PyLong_FromUnsignedLongLong(token.index))
                              : argument_of(signature[position], event, position);
    stack[position + 1] = arguments[position].ptr();
  }
  const nb::object result = checked(PyObject_Vectorcall(
      function.ptr(), &stack[1], signature.size() | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr));
  if (tools::has(tools::openings, event.slot())) token.index = read_index(result);
}

}  // namespace viewbridge::python
