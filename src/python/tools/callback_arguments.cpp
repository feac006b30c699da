#include "python/tools/callback_arguments.hpp"

#include <array>
#include <string_view>

#include "array/errors.hpp"
#include "python/tools/tuning_callbacks.hpp"
#include "python/view/arguments.hpp"
#include "tools/name_hash.hpp"
#include "tools/signatures.hpp"

namespace viewbridge::python {
namespace {

nb::object number(std::uint64_t value) { return checked(PyLong_FromUnsignedLongLong(value)); }

/// Names repeat, and a string that comes again also has its hash ready for the tool's dictionaries.
nb::object recent_text(std::string_view name) {
  constexpr unsigned bits = 9;
  static std::array<PyObject*, 1U << bits> recent{};
  PyObject*& known = recent[tools::quick_hash<bits>(name)];
  if (known != nullptr && name == std::string_view(static_cast<const char*>(PyUnicode_DATA(known)),
                                                   PyUnicode_GET_LENGTH(known))) {
    return nb::borrow(known);
  }
  nb::object text = decoded(name);
  if (PyUnicode_IS_ASCII(text.ptr())) Py_XSETREF(known, text.inc_ref().ptr());
  return text;
}

nb::object argument_of(char letter, const tools::Event& event, std::size_t position) {
  switch (letter) {
    case 's':
      return recent_text(event.text(position));
    case 'h':
      return argument_classes.attr("SpaceHandle")(decoded(event.text(position)));
    case 'w':
      return decoded(event.text(position)).attr("split")();
    case 'b':
      return nb::bool_(event.number(position) != 0);
    case 'd':
      if (event.number(position) == 0) return nb::none();
      return argument_classes.attr("DeviceInfo")(*event.pointer<std::size_t>(position));
    default:
      return number(event.number(position));
  }
}

void call_by_signature(nb::handle function, const tools::Event& event) {
  const std::string_view signature = tools::signature_of(event.slot());
  const nb::object arguments = checked(PyTuple_New(static_cast<Py_ssize_t>(signature.size())));
  for (std::size_t position = 0; position < signature.size(); ++position) {
    nb::object argument = argument_of(signature[position], event, position);
    PyTuple_SET_ITEM(arguments.ptr(), position, argument.release().ptr());
  }
  checked(PyObject_Call(function.ptr(), arguments.ptr(), nullptr));
}

template <class... Objects>
nb::object call(nb::handle function, const Objects&... arguments) {
  PyObject* stack[] = {nullptr, arguments.ptr()...};  // the first is room for a method's `self`
  return checked(PyObject_Vectorcall(
      function.ptr(), &stack[1], sizeof...(arguments) | PY_VECTORCALL_ARGUMENTS_OFFSET, nullptr));
}

std::uint64_t read_index(nb::handle result) {
  const nb::object whole = nb::steal(PyNumber_Index(result.ptr()));
  const std::uint64_t index = whole.is_valid() ? PyLong_AsUnsignedLong(whole.ptr()) : UINT64_MAX;
  if (index != UINT64_MAX || PyErr_Occurred() == nullptr) return index;
  PyErr_Clear();
  throw core::Refusal("expected this callback to return an index from 0 to 2**64 - 1, got " +
                      shown(result) + ". Return 0 if you have no use for one.");
}

}  // namespace

void call_with_event(nb::handle function, const tools::Event& event, tools::Token& token) {
  const tools::Slot slot = event.slot();
  if (tools::has(tools::begins, slot)) {
    token.index = read_index(call(function, recent_text(event.text(0)), number(event.number(1))));
  } else if (tools::has(tools::ends | tools::section_uses, slot)) {
    call(function, number(token.index));
  } else if (slot == tools::Slot::create_profile_section) {
    token.index = read_index(call(function, decoded(event.text(0))));
  } else if (slot >= tools::Slot::declare_output_type) {
    call_tuning_callback(function, event);
  } else {
    call_by_signature(function, event);
  }
}

}  // namespace viewbridge::python
