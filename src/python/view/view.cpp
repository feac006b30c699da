#include "python/view/view.hpp"

#include <cstddef>
#include <optional>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/order/retired_memory.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"
#include "python/capsule.hpp"
#include "python/view/exported_views.hpp"

namespace viewbridge::python {
namespace {

bool counts_as_host_reader(const View& view) {
  return view.role == Role::read_on_host && core::device_can_read(view.array.space);
}

void order_before_death(View& view) {
  if (view.role == Role::lent || !core::needs_order(core::place_of(view.array))) return;
  if (view.role == Role::used_by_kokkos) return order_after_kokkos(view.array, view.origin);
  order_after_python(view.array, view.origin);
}

/// To free even the host's memory, Kokkos waits for the whole device.
void put_off_last_release(vb_array& array) {
  if (array.allocation != nullptr && core::has_gpu_space(array.runtime, VB_CUDA_SPACE) &&
      core::try_to_retire(*array.runtime, array.allocation)) {
    array.allocation = nullptr;
  }
}

bool may_free_on_gpu(const vb_array& array) {
  return (array.allocation != nullptr || array.keeper != nullptr) &&
         core::space_info(array.space).vendor == core::Vendor::cuda && core::cuda::is_loaded();
}

/// Its owner may free the memory now, which a capture in CUDA's global mode would not survive.
void drop_gpu_memory(View& view) {
  std::optional<core::cuda::RelaxedCapture> relaxed;
  core::cuda::or_report_later([&] { relaxed.emplace(); });
  drop_memory(view);
}

}  // namespace

PyTypeObject* view_type = nullptr;
PyTypeObject* extension_view_type = nullptr;

nb::object make_view(const vb_array& array, Role role, PyTypeObject* type) {
  nb::object object =
      checked(type == view_type ? reinterpret_cast<PyObject*>(PyObject_New(View, type))
                                : type->tp_alloc(type, 0));
  View& view = view_of(object);
  view.array = array;
  view.weak_references = nullptr;
  view.origin = {};
  view.role = Role::lent;
  view.is_exported = false;
  set_role(view, role);
  hold_memory(view, array);
  return object;
}

nb::object derive_view(nb::handle parent, const vb_array& array, Role role) {
  nb::object child = make_view(array, role);
  const Origin& origin = view_of(parent).origin;
  if (origin.thread != 0) view_of(child).origin = derive_origin(origin);
  return child;
}

void destroy_view(PyObject* object) {
  View& view = view_of(object);
  if (view.is_exported) remove_exported(view.array);
  if (view.weak_references != nullptr) PyObject_ClearWeakRefs(object);
  order_before_death(view);
  set_role(view, Role::lent);
  put_off_last_release(view.array);
  may_free_on_gpu(view.array) ? drop_gpu_memory(view) : drop_memory(view);
  PyTypeObject* type = Py_TYPE(object);
  type->tp_free(object);
  Py_DECREF(type);
}

void set_role(View& view, Role role) {
  if (counts_as_host_reader(view)) core::count_host_reader(-1);
  view.role = role;
  if (counts_as_host_reader(view)) core::count_host_reader(1);
}

void mark_exported(View& view) {
  if (core::device_can_read(view.array.space)) {
    ++hand_over_count;
    if (view.origin.thread != 0) order_on_return(view.array, view.origin);
  }
  if (view.is_exported || is_borrowed(view.array)) return;
  add_exported(view.array);
  view.is_exported = true;
}

nb::object hand_over(nb::handle view, core::Side reader) {
  const vb_array& array = array_of(view);
  core::order_after_queued(core::place_of(array), reader);
  // With a second object, the death of either one orders Kokkos, whichever of them Python keeps.
  nb::object held = core::device_can_read(array.space) ? derive_view(view, array, role_for(reader))
                                                       : nb::borrow(view);
  mark_exported(view_of(held));
  return held;
}

void admit_default_stream(const vb_array& array) {
  core::Stream* const stream = core::stream_at(core::place_of(array));
  if (stream != nullptr && core::device_can_read(array.space)) stream->admit(nullptr);
}

void* readable_address(const vb_array& array) {
  static std::max_align_t nothing;
  return array.data != nullptr ? array.data : &nothing;
}

nb::object tuple_of(const std::int64_t* values, int count) {
  nb::object tuple = checked(PyTuple_New(count));
  for (int index = 0; index < count; ++index) {
    PyTuple_SET_ITEM(tuple.ptr(), index, nb::int_(values[index]).release().ptr());
  }
  return tuple;
}

nb::object shape_of(const vb_array& array) { return tuple_of(array.extents, array.rank); }

nb::object strides_of(const vb_array& array) {
  return tuple_of(core::byte_strides(array).data(), array.rank);
}

nb::object label_of(const vb_array& array) {
  if (array.allocation == nullptr) {
    if (const auto* owned = contents_of<OwnedMemory>(array.owner)) return owned->label;
    if (array.owner != nullptr && is_view(array.owner)) return label_of(array_of(array.owner));
  }
  return decoded(core::label_of(array));
}

std::string label_of_owner(PyObject* owner) {
  if (const auto* owned = contents_of<OwnedMemory>(owner)) return text_of(owned->label);
  return is_view(owner) ? core::label_of(array_of(owner)) : "";
}

std::string mention(const vb_array& array) {
  const std::string label = text_of(label_of(array));
  return label.empty() ? "the array" : '"' + label + '"';
}

void refuse_space(const vb_array& array, const char* reader, const char* remedy) {
  throw core::Refusal(mention(array) + " is in " + core::space_info(array.space).name + ", which " +
                      reader + " cannot read. " + remedy + ".");
}

void require_host_readable(const vb_array& array, const char* remedy) {
  if (core::host_can_read(array.space)) return;
  const core::SpaceInfo& space = core::space_info(array.space);
  throw core::Refusal(
      mention(array) + " is in " + space.name + ", device memory that the host cannot read. Use " +
      (space.vendor == core::Vendor::sycl ? "to_dpnp" : "to_cupy") + ", or " + remedy + ".");
}

}  // namespace viewbridge::python
