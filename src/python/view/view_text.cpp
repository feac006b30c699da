#include "python/view/view_text.hpp"

#include <algorithm>
#include <exception>
#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/subview.hpp"
#include "device/copies/copy.hpp"
#include "python/frameworks/framework.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;

constexpr std::int64_t edge = 3;
constexpr std::int64_t most_printed = 1000;

vb_array end_of(const vb_array& array, int axis, bool last) {
  core::SubviewBuilder builder(array);
  builder.keep(axis);
  builder.slice(last ? array.extents[axis] - edge : 0, edge, 1);
  return builder.finish();
}

void copy_corners(const vb_array& summary, const vb_array& array, int axis) {
  if (axis == array.rank) {
    core::copy(summary, array);
  } else if (summary.extents[axis] == array.extents[axis]) {
    copy_corners(summary, array, axis + 1);
  } else {
    for (const bool last : {false, true}) {
      copy_corners(end_of(summary, axis, last), end_of(array, axis, last), axis + 1);
    }
  }
}

/// Of a large array it reads only the corners that are printed, wherever the memory is.
std::string values_text(const vb_array& array) {
  const bool is_long = core::element_count(array) > most_printed;
  vb_array pattern = array;
  for (int axis = 0; is_long && axis < array.rank; ++axis) {
    pattern.extents[axis] = std::min(array.extents[axis], (2 * edge) + 1);
  }
  const nb::object summary =
      new_view(core::copy_pattern(pattern), core::host_place, nb::str(""), core::Contents::zeros);
  copy_corners(array_of(summary), array, 0);
  const nb::object to_text = nb::module_::import_("numpy").attr("array2string");
  return text_of(to_text(numpy_framework().share(summary), "separator"_a = ", ",
                         "threshold"_a = is_long ? 0 : most_printed, "edgeitems"_a = edge));
}

std::string body_of(const vb_array& array) {
  // A debugger may print it long after the call, when the memory is gone.
  if (is_borrowed(array)) return " borrowed>";
  try {
    return ">\n" + values_text(array);
  } catch (const std::exception& error) {
    return std::string(">\n(the values cannot be read: ") + error.what() + ")";
  }
}

}  // namespace

PyObject* represent(PyObject* view) {
  return result_of([view] {
    const vb_array& array = array_of(view);
    const std::string device =
        core::belongs_to_device(array.space) ? ":" + std::to_string(array.device) : "";
    return checked(PyUnicode_FromFormat(
        "<viewbridge.View %R shape=%R dtype=%s %s%s %s%s%s", label_of(array).ptr(),
        shape_of(array).ptr(), core::info(array.dtype).name, core::space_info(array.space).name,
        device.c_str(), core::layout_names.at(array.layout), array.readonly != 0 ? " readonly" : "",
        body_of(array).c_str()));
  });
}

}  // namespace viewbridge::python
