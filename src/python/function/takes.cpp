#include "python/function/takes.hpp"

#include <structmember.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "python/function/dropped_result.hpp"
#include "python/function/graphed_call.hpp"
#include "python/function/python_arguments.hpp"
#include "python/view/exported_views.hpp"

namespace viewbridge::python {
namespace {

PyTypeObject* takes_type = nullptr;

Takes& takes_of(PyObject* object) { return *reinterpret_cast<Takes*>(object); }

std::string qualified_name(PyObject* self) {
  const nb::object name = nb::getattr(self, "__qualname__", nb::none());
  return name.is_none() ? class_name(takes_of(self).function) : text_of(name);
}

bool is_or_holds_views(PyObject* argument) {
  return is_view(argument) || place_among_hosts(argument) >= 0;
}

bool is_method_of(const Takes& takes, nb::handle object) {
  const nb::object name = nb::getattr(takes.function, "__name__", nb::handle());
  const nb::object method = name ? nb::getattr(object.type(), name, nb::handle()) : nb::object();
  return method && takes_behind(method.ptr()) == &takes;
}

nb::object call_on_views(Takes& takes, PyObject* const* given, std::size_t unnamed,
                         std::size_t count, PyObject* keywords) {
  // A graph is for one object of a method, as it is when a host makes the call.
  const bool has_self =
      takes.state->graphs != nullptr && unnamed != 0 && is_method_of(takes, given[0]);
  PythonArguments arguments;
  for (std::size_t index = has_self ? 1 : 0; index < count; ++index) {
    arguments.add(index < unnamed ? nullptr : PyTuple_GET_ITEM(keywords, index - unnamed),
                  given[index]);
  }
  if (takes.state->name.empty()) takes.state->name = qualified_name(&takes.base);
  const vb_call call = arguments.call(takes.state->name.c_str());
  const Callee callee = takes.callee(has_self ? given[0] : nullptr);
  const auto plain = [&](const vb_call& one) {
    Invocation invocation(one, callee, true);
    return invocation.run([&](nb::handle result) {
      // What it wrote later would stay in the copies.
      if (invocation.may_cast_results())
        core::in_operation(one.name, [&] { require_body_ran(result); });
    });
  };
  return callee.graphs != nullptr ? call_with_graphs(call, callee, true, plain) : plain(call);
}

PyObject* enter(PyObject* self, PyObject* const* given, std::size_t positional,
                PyObject* keywords) {
  const std::size_t unnamed = PyVectorcall_NARGS(positional);
  const std::size_t count = unnamed + (keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0);
  if (std::none_of(given, given + count, is_or_holds_views)) {
    return PyObject_Vectorcall(takes_of(self).function, given, positional, keywords);
  }
  return result_of([&] { return call_on_views(takes_of(self), given, unnamed, count, keywords); });
}

PyObject* bind(PyObject* self, PyObject* instance, PyObject* /*owner*/) {
  const PyTypeObject* type = Py_TYPE(takes_of(self).function);
  const bool binds = instance != nullptr && instance != Py_None && type->tp_descr_get != nullptr &&
                     type != &PyStaticMethod_Type && type != &PyMethod_Type;
  return binds ? PyMethod_New(self, instance) : Py_NewRef(self);
}

int traverse(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  Py_VISIT(takes_of(self).function);
  Py_VISIT(takes_of(self).attributes);
  const auto* const state = takes_of(self).state;
  return state != nullptr && state->graphs ? state->graphs->visit_bindings(visit, arg) : 0;
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  Py_XDECREF(takes_of(self).function);
  Py_XDECREF(takes_of(self).attributes);
  Py_XDECREF(takes_of(self).code);
  Py_XDECREF(takes_of(self).convention.precision);
  delete takes_of(self).state;
  PyObject_GC_Del(self);
  Py_DECREF(takes_type);
}

nb::object make_takes(const nb::callable& function, Library library, bool grad,
                      nb::handle precision, bool graph) {
  nb::object self = checked(PyType_GenericAlloc(takes_type, 0));
  Takes& takes = takes_of(self.ptr());
  takes.vectorcall = &enter;
  takes.function = function.inc_ref().ptr();
  takes.convention = {library, grad, precision.is_none() ? nullptr : precision.inc_ref().ptr()};
  takes.state = new Takes::State;
  if (graph) takes.state->graphs = std::make_unique<call::GraphCache>();
  return self;
}

/// A library's address of some memory, which may be that of a View.
bool is_shared_with_view(std::uintptr_t address) {
  const std::int64_t one = 1;
  vb_array byte = core::describe_shape({VB_UINT, 1}, 1, &one);
  byte.data = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  return is_on_loan(byte.data) || find_exported(byte) != nullptr;
}

PyMemberDef takes_members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Takes, vectorcall), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, offsetof(Takes, attributes), READONLY, nullptr},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Takes, weak_references), READONLY, nullptr},
    {}};
PyGetSetDef takes_properties[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr}, {}};
PyType_Slot takes_slots[] = {{Py_tp_call, reinterpret_cast<void*>(&PyVectorcall_Call)},
                             {Py_tp_descr_get, reinterpret_cast<void*>(&bind)},
                             {Py_tp_traverse, reinterpret_cast<void*>(&traverse)},
                             {Py_tp_dealloc, reinterpret_cast<void*>(&destroy)},
                             {Py_tp_members, takes_members},
                             {Py_tp_getset, takes_properties},
                             {}};
PyType_Spec takes_specification{"viewbridge._core.Takes", sizeof(Takes), 0,
                                Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC |
                                    Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_DISALLOW_INSTANTIATION |
                                    Py_TPFLAGS_IMMUTABLETYPE,
                                takes_slots};

}  // namespace

const Takes* takes_behind(PyObject* callable) {
  if (PyMethod_Check(callable)) callable = PyMethod_GET_FUNCTION(callable);
  if (Py_IS_TYPE(callable, takes_type)) return &takes_of(callable);
  PyObject* const cells = PyFunction_Check(callable) ? PyFunction_GET_CLOSURE(callable) : nullptr;
  if (cells == nullptr || PyTuple_GET_SIZE(cells) == 0) return nullptr;
  PyObject* const first = PyCell_GET(PyTuple_GET_ITEM(cells, 0));
  const bool is_front = first != nullptr && Py_IS_TYPE(first, takes_type) &&
                        takes_of(first).code == PyFunction_GET_CODE(callable);
  return is_front ? &takes_of(first) : nullptr;
}

void add_takes(nb::module_& module) {
  takes_type = reinterpret_cast<PyTypeObject*>(
      checked(PyType_FromSpec(&takes_specification)).release().ptr());
  module.attr("Takes") = nb::handle(reinterpret_cast<PyObject*>(takes_type));
  nb::enum_<Library>(module, "Library")
      .value("numpy", Library::numpy)
      .value("torch", Library::torch)
      .value("cupy", Library::cupy)
      .value("jax", Library::jax)
      .value("dpnp", Library::dpnp)
      .value("xp", Library::xp);
  module.def("make_takes", &make_takes, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
             nb::arg());
  module.def("set_takes_code", [](nb::handle self, nb::handle code) {
    if (!Py_IS_TYPE(self.ptr(), takes_type)) throw nb::type_error("expected a Takes");
    Py_XSETREF(takes_of(self.ptr()).code, code.inc_ref().ptr());
  });
  module.def(
      "takes_behind",
      [](nb::handle callable) -> nb::object {
        const Takes* takes = takes_behind(callable.ptr());
        return takes != nullptr ? nb::borrow(const_cast<PyObject*>(&takes->base)) : nb::none();
      },
      nb::arg().none());
  module.def("is_shared_with_view", &is_shared_with_view);
  module.attr("hosts_containers") = nb::handle(hosts_containers());
}

}  // namespace viewbridge::python
