#include <structmember.h>

#include <cstddef>
#include <iterator>
#include <vector>

#include "array/array.hpp"
#include "array/space.hpp"
#include "array/subview.hpp"
#include "python/numpy_api.hpp"
#include "python/parts.hpp"
#include "python/protocols/buffer.hpp"
#include "python/protocols/cuda_array_interface.hpp"
#include "python/protocols/dlpack_exchange.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/protocols/import_array.hpp"
#include "python/protocols/numpy_interface.hpp"
#include "python/protocols/sycl_interface.hpp"
#include "python/view/indexing.hpp"
#include "python/view/memory_pointer.hpp"
#include "python/view/numbers.hpp"
#include "python/view/operators.hpp"
#include "python/view/view.hpp"
#include "python/view/view_text.hpp"

namespace viewbridge::python {
namespace {

nb::object ndim_of(const vb_array& array) { return nb::int_(array.rank); }
nb::object size_of(const vb_array& array) { return nb::int_(core::element_count(array)); }
nb::object nbytes_of(const vb_array& array) { return nb::int_(core::bytes_in(array)); }
nb::object transposition_of(const vb_array& array) {
  return make_view(core::transposed(array), Role::shared);
}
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

template <nb::object (*Read)(nb::handle)>
constexpr PyGetSetDef export_property(const char* name, const char* doc = nullptr) {
  const getter get = [](PyObject* self, void* /*closure*/) {
    return result_of([self] { return Read(self); });
  };
  return {name, get, nullptr, doc, nullptr};
}

PyGetSetDef properties[] = {
    property<shape_of>("shape", "The extents."),
    property<strides_of>("strides", "The strides, in bytes."),
    property<ndim_of>("ndim", "The rank."),
    property<size_of>("size", "The number of elements."),
    property<nbytes_of>("nbytes", "The bytes in the elements, without any gaps."),
    property<dtype_of>("dtype", "The element type. For bfloat16 it needs `ml_dtypes`."),
    property<label_of>("label", "The Kokkos label, or an empty string."),
    property<space_of>("space", "The memory space."),
    property<layout_of>("layout", "The layout. Left and right ones may be padded."),
    property<readonly_of>("readonly", "True for const elements, `vb::in` and read-only arrays."),
    property<transposition_of>("T", "The same memory, with the axes reversed."),
    export_property<make_memory_pointer>("data", "The address of the first element."),
    export_property<export_numpy_interface>("__array_interface__"),
    export_property<export_cuda_array_interface>("__cuda_array_interface__"),
    export_property<export_sycl_interface>("__sycl_usm_array_interface__"),
    {}};
PyMethodDef methods[] = {
    {"__dlpack__",
     reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(&dlpack::export_method)),
     METH_FASTCALL | METH_KEYWORDS,
     "__dlpack__($self, /, *, stream=None, max_version=None, dl_device=None, copy=None)\n--\n\n"},
    {}};
PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(View, weak_references), READONLY, nullptr}, {}};
char documentation[] =
    "An array in any Kokkos memory space, which it keeps alive.\n\n"
    "A View has no constructor: it comes from C++, or from a function such as `asview` or `zeros`. "
    "It supports NumPy's basic indexing, `len`, iteration and pickling. Its operators work as they "
    "do on `to_xp()`, and raise `ConversionError` if no library can compute in its memory.";
PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(&destroy_view)},
                       {Py_tp_repr, reinterpret_cast<void*>(&represent)},
                       // As a mapping, so that no library copies it element by element.
                       {Py_mp_subscript, reinterpret_cast<void*>(&get_item)},
                       {Py_mp_ass_subscript, reinterpret_cast<void*>(&set_item)},
                       {Py_mp_length, reinterpret_cast<void*>(&length)},
                       {Py_tp_iter, reinterpret_cast<void*>(&iterate)},
                       {Py_nb_bool, reinterpret_cast<void*>(&is_true)},
                       {Py_bf_getbuffer, reinterpret_cast<void*>(&get_buffer)},
                       {Py_bf_releasebuffer, reinterpret_cast<void*>(&release_buffer)},
                       {Py_tp_getset, properties},
                       {Py_tp_methods, methods},
                       {Py_tp_members, members},
                       {Py_tp_doc, documentation},
                       {}};

nb::object make_view_type() {
  std::vector<PyType_Slot> all_slots = operator_slots();
  all_slots.insert(all_slots.end(), std::begin(slots), std::end(slots));
  PyType_Spec specification{
      "viewbridge.View", sizeof(View), 0,
      Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
      all_slots.data()};
  return checked(PyType_FromSpec(&specification));
}

PyTypeObject* as_view_class(nb::handle type) {
  auto* checked_type = reinterpret_cast<PyTypeObject*>(type.ptr());
  if (PyType_Check(type.ptr()) && PyType_IsSubtype(checked_type, view_type) != 0)
    return checked_type;
  throw nb::type_error("expected a subclass of View");
}

/// For the `kokkos` module, whose Views are a subclass.
void add_subclass_support(nb::module_& module) {
  module.def("view_as", [](nb::handle type, nb::handle object) {
    return make_view(array_of(as_view(object)), Role::shared, as_view_class(type));
  });
  module.def("set_extension_view_class", [](nb::handle type) {
    extension_view_type = as_view_class(type);
    type.inc_ref();
  });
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
  const nb::object type = make_view_type();
  view_type = reinterpret_cast<PyTypeObject*>(type.inc_ref().ptr());
  module.attr("View") = type;
  extension_view_type = view_type;
  type.attr("__dlpack_c_exchange_api__") = dlpack::make_exchange_capsule();
  add_method("__reversed__", [](nb::handle self) {
    return nb::iter(self[nb::slice(nb::none(), nb::none(), nb::int_(-1))]);
  });
  add_number_conversions();
  add_subclass_support(module);
}

}  // namespace viewbridge::python
