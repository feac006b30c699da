#include "python/takes.hpp"

#include <structmember.h>

#include <cstddef>

#include "core/errors.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

PyTypeObject* takes_type = nullptr;

Takes& takes_of(PyObject* object) { return *reinterpret_cast<Takes*>(object); }

nb::object name_of(PyObject* self) {
  return nb::getattr(self, "__qualname__", nb::str(class_name(takes_of(self).function).c_str()));
}

PyObject* call(PyObject* self, PyObject* const* arguments, std::size_t positional,
               PyObject* keywords) {
  return result_of([&] {
    const std::size_t count =
        PyVectorcall_NARGS(positional) + (keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0);
    Invocation invocation(&takes_of(self).convention, nullptr, nullptr);
    for (std::size_t index = 0; index < count; ++index) {
      const auto name = [&] { return name_argument(text_of(name_of(self)), index, nullptr); };
      core::in_operation(name, [&] { invocation.add_object(arguments[index]); });
    }
    return invocation.call(takes_of(self).function, keywords);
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
  PyObject_GC_Del(self);
  Py_DECREF(takes_type);
}

nb::object make_takes(const nb::callable& function, Library library, bool grad) {
  nb::object self = checked(PyType_GenericAlloc(takes_type, 0));
  Takes& takes = takes_of(self.ptr());
  takes.vectorcall = &call;
  takes.function = function.inc_ref().ptr();
  takes.convention = {library, grad};
  return self;
}

PyMemberDef members[] = {
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Takes, vectorcall), READONLY, nullptr},
    {"__dictoffset__", T_PYSSIZET, offsetof(Takes, attributes), READONLY, nullptr},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Takes, weak_references), READONLY, nullptr},
    {}};
PyGetSetDef properties[] = {
    {"__dict__", PyObject_GenericGetDict, PyObject_GenericSetDict, nullptr, nullptr}, {}};
PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(&PyVectorcall_Call)},
                       {Py_tp_descr_get, reinterpret_cast<void*>(&bind)},
                       {Py_tp_traverse, reinterpret_cast<void*>(&traverse)},
                       {Py_tp_dealloc, reinterpret_cast<void*>(&destroy)},
                       {Py_tp_members, members},
                       {Py_tp_getset, properties},
                       {}};
PyType_Spec specification{"viewbridge._core.Takes", sizeof(Takes), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL |
                              Py_TPFLAGS_DISALLOW_INSTANTIATION | Py_TPFLAGS_IMMUTABLETYPE,
                          slots};

}  // namespace

const Takes* as_takes(PyObject* object) {
  return Py_IS_TYPE(object, takes_type) ? &takes_of(object) : nullptr;
}

void add_takes(nb::module_& module) {
  takes_type =
      reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&specification)).release().ptr());
  module.attr("Takes") = nb::handle(reinterpret_cast<PyObject*>(takes_type));
  nb::enum_<Library>(module, "Library")
      .value("numpy", Library::numpy)
      .value("torch", Library::torch)
      .value("cupy", Library::cupy)
      .value("dpnp", Library::dpnp)
      .value("xp", Library::xp);
  module.def("make_takes", &make_takes);
}

}  // namespace viewbridge::python
