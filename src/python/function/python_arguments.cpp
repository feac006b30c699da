#include "python/function/python_arguments.hpp"

#include <cstdint>
#include <memory>
#include <string>

#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

PyObject* encode(nb::handle text) {
  return PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape");
}

bool has_only_text_keys(nb::handle dict) {
  Py_ssize_t place = 0;
  PyObject* key = nullptr;
  while (PyDict_Next(dict.ptr(), &place, &key, nullptr) != 0) {
    if (!PyUnicode_CheckExact(key)) return false;
  }
  return true;
}

}  // namespace

PyObject* hosts_containers() {
  static PyObject* const containers = PyList_New(0);
  return containers;
}

Py_ssize_t place_among_hosts(PyObject* container) {
  Py_ssize_t place = PyList_GET_SIZE(hosts_containers()) - 1;
  while (place >= 0 && PyList_GET_ITEM(hosts_containers(), place) != container) --place;
  return place;
}

vb_argument PythonArguments::describe(nb::handle name, nb::handle value) {
  const vb_argument described = describe(value);
  if (!name) return described;
  const auto text = nb::steal<nb::bytes>(checked(encode(name)).release());
  held_.push_front(text);
  return {VB_NAMED_ARGUMENT,
          &names_.emplace_front(
              vb_named{0, static_cast<std::uint32_t>(text.size()), text.c_str(), described})};
}

vb_argument PythonArguments::describe(nb::handle value) {
  const bool is_dict = PyDict_CheckExact(value.ptr());
  if ((is_dict || PyList_CheckExact(value.ptr())) &&
      (intents_ || place_among_hosts(value.ptr()) >= 0) &&
      (!is_dict || has_only_text_keys(value))) {
    return describe_container(value);
  }
  return intents_ ? describe_as_host(value) : vb_argument{VB_OBJECT_ARGUMENT, value.ptr()};
}

vb_argument PythonArguments::describe_container(nb::handle container) {
  if (Py_EnterRecursiveCall(" in a list or dict that holds itself") != 0) throw nb::python_error();
  const std::unique_ptr<void, void (*)(void*)> leave(this, [](void*) { Py_LeaveRecursiveCall(); });
  // A copy keeps the entries alive, whatever the function does to the original.
  const nb::handle copy = held_.emplace_front(container.attr("copy")());
  std::vector<vb_argument>& items = items_.emplace_front();
  const bool is_dict = PyDict_CheckExact(copy.ptr());
  for (const nb::handle entry : copy) {
    items.push_back(is_dict ? describe(entry, PyDict_GetItem(copy.ptr(), entry.ptr()))
                            : describe(entry));
  }
  return {
      is_dict ? VB_DICT_ARGUMENT : VB_LIST_ARGUMENT,
      &groups_.emplace_front(vb_group{0, static_cast<std::uint32_t>(items.size()), items.data()})};
}

vb_argument PythonArguments::describe_as_host(nb::handle value) {
  if (is_view(value)) {
    const std::string intent =
        text_of(intents_.attr("get")(reinterpret_cast<std::uintptr_t>(value.ptr())));
    vb_array& array = arrays_.emplace_front(array_of(value));
    if (intent == "in") array.readonly = 1;
    return {intent == "out" ? VB_OUT_ARGUMENT : VB_ARRAY_ARGUMENT, &array};
  }
  if (value.is_none()) return {VB_NONE_ARGUMENT, nullptr};
  if (PyUnicode_CheckExact(value.ptr())) {
    const auto text = nb::steal<nb::bytes>(encode(value));
    if (!text.is_valid()) {
      PyErr_Clear();  // a lone surrogate, which no bytes stand for
      return {VB_OBJECT_ARGUMENT, value.ptr()};
    }
    held_.push_front(text);
    return {VB_TEXT_ARGUMENT, &texts_.emplace_front(vb_text{text.c_str(), text.size()})};
  }
  vb_scalar scalar{{VB_FLOAT, 8}, 0, 0, 0};
  if (PyFloat_CheckExact(value.ptr())) {
    scalar.real = PyFloat_AS_DOUBLE(value.ptr());
  } else if (PyBool_Check(value.ptr())) {
    scalar = {{VB_BOOL, 1}, value.is(Py_True) ? 1 : 0, 0, 0};
  } else if (PyLong_CheckExact(value.ptr()) && nb::try_cast(value, scalar.integer)) {
    scalar.dtype.kind = VB_INT;
  } else {
    return {VB_OBJECT_ARGUMENT, value.ptr()};
  }
  return {VB_SCALAR_ARGUMENT, &scalars_.emplace_front(scalar)};
}

}  // namespace viewbridge::python
