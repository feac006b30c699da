#include "python/position.hpp"

#include <array>
#include <functional>
#include <string_view>

#include "python/view.hpp"

namespace viewbridge::python {

std::string name_argument(const Position& position, const vb_array* array) {
  return name_argument(position, array != nullptr ? text_of(label_of(*array)) : "");
}

std::string name_argument(const Position& position, const std::string& label) {
  std::string name = "argument ";
  name += position.keyword ? text_of(position.keyword) : std::to_string(position.index + 1);
  for (const nb::object& key : position.outer) name += '[' + text_of(nb::repr(key)) + ']';
  if (position.entry) name += '[' + text_of(nb::repr(position.entry)) + ']';
  return label.empty() ? name : name + " (\"" + label + "\")";
}

nb::object name_of(const vb_named& named) {
  struct Known {
    std::string text;
    nb::object name;
  };
  static auto& recent = *new std::array<Known, 512>;  // never destroyed: Python may end first
  const std::string_view text(named.name, named.length);
  Known& known = recent[std::hash<std::string_view>()(text) % recent.size()];
  if (!known.name || known.text != text) {
    PyObject* name =
        checked(PyUnicode_DecodeUTF8(named.name, named.length, "surrogateescape")).release().ptr();
    PyUnicode_InternInPlace(&name);
    known = {std::string(text), nb::steal(name)};
  }
  return known.name;
}

}  // namespace viewbridge::python
