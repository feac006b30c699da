// What the binding of every operation does.
#pragma once

#include <initializer_list>
#include <string>

#include "array/errors.hpp"
#include "python/linalg/python_caller.hpp"
#include "python/view/arguments.hpp"

namespace viewbridge::python {

struct Request {
  const char* name;
  nb::handle out;
  bool checks;
  int result_count = 1;
  nb::handle tuple_type{};  // for a named one
  std::size_t model = 0;    // the argument whose NumPy subclass the results take
};

[[noreturn]] inline void raise_linalg_error(const char* operation, const linalg::Error& error) {
  const nb::object type = nb::module_::import_("numpy.linalg").attr("LinAlgError");
  PyErr_Format(type.ptr(), "%s: %s", operation, error.what());
  throw nb::python_error();
}

template <class Operation>
nb::object perform(const Request& request, std::initializer_list<Argument> arguments,
                   const Operation& operation) {
  return core::in_operation(request.name, [&] {
    PythonCaller caller(arguments, request.result_count, request.out);
    caller.checks = request.checks;
    try {
      operation(caller);
    } catch (const linalg::Error& error) {
      raise_linalg_error(request.name, error);
    }
    nb::object results = caller.results(request.model);
    return request.tuple_type.is_valid() ? request.tuple_type(*results) : results;
  });
}

/// The position of `value` among `choices`.
inline int choose(const char* operation, const char* parameter, nb::handle value,
                  std::initializer_list<const char*> choices) {
  const std::string given = text_of(plain_number(value));
  std::string listed;
  for (const char* const& choice : choices) {
    if (given == choice) return static_cast<int>(&choice - choices.begin());
    listed += std::string(listed.empty() ? "" : ", ") + choice;
  }
  throw core::Refusal(std::string(operation) + ": expected one of " + listed + " as " + parameter +
                      ", got " + text_of(nb::repr(value)) + ".");
}

/// Python's truth, since SciPy's flags are often numbers or NumPy's bools.
struct Flag {
  operator bool() const { return value; }
  bool value;
};

inline nb::handle named_tuple(nb::module_& module, const char* name, const char* fields) {
  nb::object type = nb::module_::import_("collections")
                        .attr("namedtuple")(name, fields, nb::arg("module") = "viewbridge.linalg");
  module.attr(name) = type;
  return type.release();
}

/// Every operation ends with these two keywords.
template <class Function, class... Parameters>
void add_operation(nb::module_& module, const char* name, const char* doc, const Function& function,
                   const Parameters&... parameters) {
  module.def(name, function, parameters..., nb::arg("out") = nb::none(), nb::arg("check") = true,
             doc);
}

void add_direct_operations(nb::module_& module);
void add_decompositions(nb::module_& module);

}  // namespace viewbridge::python

template <>
struct nanobind::detail::type_caster<viewbridge::python::Flag> {
  NB_TYPE_CASTER(viewbridge::python::Flag, const_name("bool"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const int truth = PyObject_IsTrue(source.ptr());
    if (truth < 0) PyErr_Clear();
    value.value = truth == 1;
    return truth >= 0;
  }
};
