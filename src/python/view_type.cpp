#include "python/view_type.hpp"

#include <structmember.h>

#include <cstddef>
#include <string>

#include "core/array.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/frameworks/framework.hpp"
#include "python/import_array.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/buffer.hpp"
#include "python/protocols/cuda_array_interface.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;

nb::object ndim_of(const vb_array& array) { return nb::int_(array.rank); }
nb::object size_of(const vb_array& array) { return nb::int_(core::element_count(array)); }
nb::object dtype_of(const vb_array& array) {
  return nb::borrow(reinterpret_cast<PyObject*>(numpy_dtype(array.dtype)));
}
nb::object space_of(const vb_array& array) { return nb::cast(static_cast<vb_space>(array.space)); }
nb::object layout_of(const vb_array& array) {
  return nb::cast(static_cast<vb_layout>(array.layout));
}
nb::object readonly_of(const vb_array& array) { return nb::bool_(array.readonly != 0); }

template <nb::object (*Read)(const vb_array&)>
constexpr PyGetSetDef property(const char* name, const char* doc) {
  const getter get = [](PyObject* self, void* /*closure*/) {
    return result_of([self] { return Read(array_of(self)); });
  };
  return {name, get, nullptr, doc, nullptr};
}

PyObject* cuda_array_interface(PyObject* self, void* /*closure*/) {
  return result_of([self] { return export_cuda_array_interface(self); });
}

PyObject* repr(PyObject* self) {
  return result_of([self] {
    const vb_array& array = array_of(self);
    return checked(PyUnicode_FromFormat(
        "<viewbridge.View %R shape=%R dtype=%s %s %s%s>", label_of(array).ptr(),
        shape_of(array).ptr(), core::info(array.dtype).name, core::space_info(array.space).name,
        core::layout_names.at(array.layout), array.readonly != 0 ? " readonly" : ""));
  });
}

PyGetSetDef properties[] = {
    property<shape_of>("shape", "The extents."),
    property<strides_of>("strides", "The strides, in bytes."),
    property<ndim_of>("ndim", "The rank."),
    property<size_of>("size", "The number of elements."),
    property<dtype_of>("dtype", "The element type, as a numpy.dtype."),
    property<label_of>("label", "The Kokkos label, or an empty string."),
    property<space_of>("space", "The memory space."),
    property<layout_of>("layout", "The layout. Left and right ones may be padded."),
    property<readonly_of>("readonly", "Whether the elements must not be written."),
    {"__cuda_array_interface__", &cuda_array_interface, nullptr, nullptr, nullptr},
    {}};
PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(View, weak_references), READONLY, nullptr}, {}};
char documentation[] = "An array in any Kokkos memory space, which it keeps alive.";
PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(&destroy_view)},
                       {Py_tp_repr, reinterpret_cast<void*>(&repr)},
                       {Py_bf_getbuffer, reinterpret_cast<void*>(&get_buffer)},
                       {Py_bf_releasebuffer, reinterpret_cast<void*>(&release_buffer)},
                       {Py_tp_getset, properties},
                       {Py_tp_members, members},
                       {Py_tp_doc, documentation},
                       {}};
PyType_Spec specification{"viewbridge.View", sizeof(View), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};

nb::object convert(const char* operation, Library library, nb::handle object, bool copy) {
  return core::in_operation(operation, [&] {
    const nb::object view = as_view(object);
    Framework& framework = framework_for(library, array_of(view));
    return copy ? framework.copy(view) : framework.share(view);
  });
}

/// NumPy calls this only when the buffer protocol has refused.
nb::object to_ndarray(nb::handle self, nb::handle dtype, nb::handle copy) {
  nb::object array = convert("__array__", Library::numpy, self, copy.is(Py_True));
  if (dtype.is_none() || array.attr("dtype").equal(dtype)) return array;
  if (copy.is(Py_False)) {
    throw core::Refusal("__array__: a cast to " + text_of(dtype) + " copies. Pass copy=True.");
  }
  return array.attr("astype")(dtype);
}

nb::object to_capsule(nb::handle self, nb::handle stream, nb::handle max_version,
                      nb::handle dl_device, nb::handle copy) {
  try {
    return dlpack::export_capsule(as_view(self), stream, max_version, dl_device, copy);
  } catch (const core::Refusal& refusal) {
    throw nb::buffer_error((std::string("__dlpack__: ") + refusal.what()).c_str());
  }
}

nb::tuple dlpack_device(nb::handle self) {
  const dlpack::Device device = dlpack::device_of(array_of(as_view(self)));
  return nb::make_tuple(device.type, device.id);
}

template <class Function, class... Extras>
void add_method(const char* name, Function function, const Extras&... extras) {
  nb::cpp_function_def(function, nb::scope(reinterpret_cast<PyObject*>(view_type)), nb::name(name),
                       nb::is_method(), extras...);
}

void add_conversion(nb::module_& module, const char* name, Library library, const char* doc) {
  const auto function = [name, library](nb::handle object, bool copy) {
    return convert(name, library, object, copy);
  };
  module.def(name, function, "array"_a.none(), nb::kw_only(), "copy"_a = false, doc);
  add_method(name, function, nb::kw_only(), "copy"_a = false, doc);
}

void add_enumerations(nb::module_& module) {
  nb::enum_<vb_space> spaces(module, "MemorySpace", "Where a View's memory is.");
  for (std::size_t code = 0; code < core::spaces.size(); ++code) {
    spaces.value(core::spaces[code].name, static_cast<vb_space>(code));
  }
  spaces.export_values();
  nb::enum_<vb_layout> layouts(module, "Layout", "How a View's indices map to memory.");
  for (std::size_t code = 0; code < core::layout_names.size(); ++code) {
    layouts.value(core::layout_names[code], static_cast<vb_layout>(code));
  }
  layouts.export_values();
}

}  // namespace

void add_view(nb::module_& module) {
  add_enumerations(module);
  const nb::object type = checked(PyType_FromSpec(&specification));
  view_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("View") = type;

  add_method("__array__", &to_ndarray, "dtype"_a = nb::none(), "copy"_a = nb::none());
  add_method("__dlpack__", &to_capsule, nb::kw_only(), "stream"_a = nb::none(),
             "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  add_method("__dlpack_device__", &dlpack_device);
  add_conversion(module, "to_numpy", Library::numpy,
                 "A NumPy array over the same memory, or a copy on the host.");
  add_conversion(module, "to_cupy", Library::cupy,
                 "A CuPy array over the same memory, or a copy on the GPU.");
  add_conversion(module, "to_torch", Library::torch,
                 "A tensor over the same memory, or a copy on the same device.");
  add_conversion(module, "to_xp", Library::xp,
                 "to_numpy for host and pinned memory, and to_cupy for a GPU's.");
  module.def(
      "asview",
      [](nb::handle object) {
        return core::in_operation("asview", [&] { return as_view(object); });
      },
      "array"_a.none(), "A View over the memory of any array, which it keeps alive.");
}

}  // namespace viewbridge::python
