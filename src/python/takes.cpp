#include "python/takes.hpp"

#include <structmember.h>

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/errors.hpp"
#include "python/invocation.hpp"

namespace viewbridge::python {
namespace {

PyTypeObject* takes_type = nullptr;

Takes& takes_of(PyObject* object) { return *reinterpret_cast<Takes*>(object); }

std::string qualified_name(PyObject* self) {
  const nb::object name = nb::getattr(self, "__qualname__", nb::none());
  return name.is_none() ? class_name(takes_of(self).function) : text_of(name);
}

PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t positional,
               PyObject* keywords) {
  return result_of([&] {
    const std::size_t unnamed = PyVectorcall_NARGS(positional);
    const std::size_t count = unnamed + (keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0);
    Invocation invocation(&takes_of(self).convention, nullptr, nullptr);
    Position& position = invocation.position;
    const auto name = [&] { return qualified_name(self) + ", " + name_argument(position); };
    core::in_operation(name, [&] {
      for (; position.index < count; ++position.index) {
        if (position.index >= unnamed) {
          position.keyword = nb::borrow(PyTuple_GET_ITEM(keywords, position.index - unnamed));
        }
        invocation.push(invocation.convert(arguments[position.index]));
      }
    });
    nb::object result = invocation.call(takes_of(self).function, keywords);
    if (invocation.keeps_records()) {
      invocation.finish(qualified_name(self), takes_of(self).function, 0, result);
    }
    return result;
  });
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
  return 0;
}

void destroy(PyObject* self) {
  PyObject_GC_UnTrack(self);
  PyObject_ClearWeakRefs(self);
  Py_XDECREF(takes_of(self).function);
  Py_XDECREF(takes_of(self).attributes);
  Py_XDECREF(takes_of(self).convention.buffers);
  PyObject_GC_Del(self);
  Py_DECREF(takes_type);
}

nb::object make_takes(const nb::callable& function, Library library, bool grad,
                      std::uint8_t precision) {
  nb::object self = checked(PyType_GenericAlloc(takes_type, 0));
  Takes& takes = takes_of(self.ptr());
  takes.vectorcall = &call;
  takes.function = function.inc_ref().ptr();
  takes.convention = {library, grad, precision, nullptr};
  if (precision != 0 || library == Library::jax) {
    takes.convention.buffers = nb::list().release().ptr();
  }
  return self;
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

const Takes* as_takes(PyObject* object) {
  return Py_IS_TYPE(object, takes_type) ? &takes_of(object) : nullptr;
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
  module.def("make_takes", &make_takes);
}

}  // namespace viewbridge::python
