
#include "array/array.hpp"
#include "array/errors.hpp"
#include "device/copies/copy.hpp"
#include "device/events.hpp"
#include "python/parts.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/arguments.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;

void add_allocator(nb::module_& module, const char* name, core::Contents contents,
                   const char* doc) {
  const auto function = [name, contents](nb::handle shape, nb::handle dtype, nb::handle space,
                                         nb::handle layout, nb::handle device, nb::handle label) {
    return core::in_operation(name, [&] {
      if (!PyUnicode_Check(label.ptr())) {
        throw core::Refusal("expected a str as the label, got " + class_name(label) + ".");
      }
      const vb_array pattern =
          core::packed(read_shape(shape, read_dtype(dtype)), read_dense_layout(layout));
      return new_view(pattern, core::choose_place(read_space(space), read_device(device)),
                      checked(PyUnicode_FromObject(label.ptr())), contents);
    });
  };
  module.def(name, function, "shape"_a.none(), "dtype"_a.none() = "float64", nb::kw_only(),
             "space"_a.none() = VB_HOST_SPACE, "layout"_a.none() = VB_LAYOUT_RIGHT,
             "device"_a = nb::none(), "label"_a.none() = "", doc);
}

nb::object make_mirror(const vb_array& source, std::int32_t space, bool copies) {
  const core::Place place =
      space == source.space ? core::place_of(source) : core::choose_place(space);
  const nb::object label = label_of(source);
  nb::object mirror = new_view(core::copy_pattern(source), place,
                               nb::len(label) != 0 ? label + nb::str("_mirror") : label,
                               copies ? core::Contents::undefined : core::Contents::zeros);
  if (copies) core::copy_with_event(array_of(mirror), source);
  return mirror;
}

/// As in Kokkos, a mirror is writable, so that of a const View is always new.
bool is_own_mirror(const vb_array& array, std::int32_t space) {
  return array.readonly == 0 &&
         (space == array.space || (space == VB_HOST_SPACE && core::host_can_read(array.space)));
}

void add_mirror(nb::module_& module, const char* name, bool may_share, const char* doc) {
  const auto function = [name, may_share](nb::handle object, nb::handle space, bool copy) {
    return core::in_operation(name, [&] {
      nb::object view = as_view(object);
      const std::int32_t code = read_space(space);
      if (may_share && is_own_mirror(array_of(view), code)) return view;
      return make_mirror(array_of(view), code, copy);
    });
  };
  module.def(name, function, "array"_a.none(), nb::kw_only(), "space"_a.none() = VB_HOST_SPACE,
             "copy"_a = false, doc);
}

nb::object copy(nb::handle self) {
  return core::in_operation("copy", [&] {
    const nb::object view = as_view(self);
    return copy_view(array_of(view), core::place_of(array_of(view)));
  });
}

/// The first elements of a contiguous array, with another shape.
nb::object reshape_memory(nb::handle object, nb::handle shape, nb::handle layout) {
  const nb::object view = as_view(object);
  vb_array array = array_of(view);
  const vb_array wanted = read_shape(shape, array.dtype);
  if (!core::is_compact(array) || core::has_negative_stride(array) ||
      core::element_count(wanted) > core::element_count(array)) {
    throw core::Refusal("array: expected a contiguous array with room for shape " +
                        text_of(shape_of(wanted)) + ", got shape " + text_of(shape_of(array)) +
                        " and strides " + text_of(strides_of(array)) + ". Leave out the shape.");
  }
  array.rank = wanted.rank;
  std::copy_n(wanted.extents, wanted.rank, array.extents);
  return make_view(core::packed(array, read_dense_layout(layout)), Role::shared);
}

}  // namespace

void add_allocators(nb::module_& module) {
  add_allocator(module, "zeros", core::Contents::zeros,
                "A new View of zeros, aligned to 64 bytes.\n\n"
                "`dtype` is whatever `numpy.dtype` takes, or PyTorch's dtype. `space` and `layout` "
                "may be given by name, and the layout is right or left.\n\n"
                "For CUDA the default `device` is Kokkos's, else that of `--kokkos-device-id`, "
                "else the current one. For SYCL it is Kokkos's, else dpctl's, and the numbers are "
                "those of `get_device_id()`. For HIP it is Kokkos's, else the current one.");
  add_allocator(module, "empty", core::Contents::undefined,
                "Like `zeros`, but the values are not set.");
  add_mirror(module, "create_mirror", false,
             "A new View like the array, in `space`. It holds zeros unless `copy` is set.");
  add_mirror(module, "create_mirror_view", true,
             "The array's own memory if it is writable in that space, and otherwise a new mirror.");
  add_method("copy", &copy, "A new, dense, writable View with the same values, in the same space.");
  add_method("__copy__", &copy);
  add_method("__deepcopy__", [](nb::handle self, nb::handle /*memo*/) { return copy(self); });
  module.def("reshape_memory", &reshape_memory);
  module.def("is_available",
             [](nb::handle space) { return core::is_available(read_space(space)); });
}

}  // namespace viewbridge::python
