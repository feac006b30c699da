// Stored pickles call `viewbridge._core.restore_view`, so that name and each format stay forever.
//
// Format 1 is the arguments (1, label, dtype, shape, layout, space, device, bytes), with names for
// the dtype, layout and space, and little-endian elements in the order of the layout.
#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "device/events.hpp"
#include "python/parts.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/arguments.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "pickles hold little-endian elements");

constexpr int format = 1;

vb_array over_bytes(const vb_array& pattern, nb::handle bytes) {
  return core::describe_foreign(PyBytes_AS_STRING(bytes.ptr()), pattern.dtype, pattern.rank,
                                pattern.extents, core::byte_strides(pattern).data());
}

nb::tuple state_of(const vb_array& array) {
  const vb_array pattern = core::copy_pattern(array);
  const nb::object bytes =
      checked(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(core::bytes_in(array))));
  core::copy_with_event(over_bytes(pattern, bytes), array);
  return nb::make_tuple(format, label_of(array), core::info(array.dtype).name, shape_of(array),
                        core::layout_names.at(pattern.layout), core::space_info(array.space).name,
                        array.device, bytes);
}

/// The values matter more than where they were, so a missing GPU is no reason to lose them.
core::Place place_or_host(nb::handle space, nb::handle device) {
  try {
    return core::choose_place(read_space(space), read_device(device));
  } catch (const core::Refusal& refusal) {
    if (PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "A pickled View is restored in HostSpace: %s",
                         refusal.what()) != 0) {
      throw nb::python_error();
    }
    return core::host_place;
  }
}

nb::object restore(const nb::tuple& state) {
  if (state.empty() || !PyLong_Check(state[0].ptr()) || !state[0].equal(nb::int_(format))) {
    throw core::Refusal("expected a View of format " + std::to_string(format) + ", got format " +
                        (!state.empty() ? shown(state[0]) : "none") + ". Upgrade viewbridge.");
  }
  if (state.size() != 8 || !PyUnicode_Check(state[1].ptr())) {
    throw core::Refusal("expected 8 entries, of which the second is a label, got " +
                        shown(checked(PyTuple_GetSlice(state.ptr(), 0, 7))) +
                        ". The data is damaged.");
  }
  const vb_array pattern =
      core::packed(read_shape(state[3], read_dtype(state[2])), read_dense_layout(state[4]));
  const nb::object bytes = state[7];
  if (!PyBytes_Check(bytes.ptr()) || nb::len(bytes) != core::bytes_in(pattern)) {
    throw core::Refusal("expected " + std::to_string(core::bytes_in(pattern)) +
                        " bytes for shape " + text_of(shape_of(pattern)) +
                        ", got another amount. The data is damaged.");
  }
  nb::object view =
      new_view(pattern, place_or_host(state[5], state[6]), state[1], core::Contents::undefined);
  core::copy_with_event(array_of(view), over_bytes(pattern, bytes));
  return view;
}

PyObject* restore_view(PyObject* /*module*/, PyObject* state) {
  return result_of([state] {
    return core::in_operation("unpickling", [&] { return restore(nb::borrow<nb::tuple>(state)); });
  });
}

// pickle can name a plain built-in function, and not one of nanobind's.
PyMethodDef functions[] = {{"restore_view", &restore_view, METH_VARARGS, nullptr}, {}};

}  // namespace

void add_pickling(nb::module_& module) {
  if (PyModule_AddFunctions(module.ptr(), functions) != 0) throw nb::python_error();
  const nb::handle restorer = nb::object(module.attr("restore_view")).release();
  add_method("__reduce__", [restorer](nb::handle self) {
    return core::in_operation(
        "pickling", [&] { return nb::make_tuple(restorer, state_of(array_of(as_view(self)))); });
  });
}

}  // namespace viewbridge::python
