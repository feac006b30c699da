#include "python/protocols/cuda_array_interface.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "core/array.hpp"
#include "core/cuda_driver.hpp"
#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/numpy_api.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

using Integers = std::vector<std::int64_t>;

template <class T>
T read_entry(nb::handle interface, const char* key) {
  const nb::object entry = interface.attr("get")(key);
  T value{};
  if (nb::try_cast(entry, value)) return value;
  throw core::Refusal(std::string("__cuda_array_interface__ has an invalid '") + key +
                      "': " + text_of(entry) + ".");
}

bool has_entry(nb::handle interface, const char* key) {
  return !interface.attr("get")(key).is_none();
}

}  // namespace

nb::object export_cuda_array_interface(nb::handle view) {
  const vb_array& array = array_of(view);
  if (core::space_info(array.space).vendor != core::Vendor::cuda) {
    PyErr_Format(PyExc_AttributeError, "a View in %s has no __cuda_array_interface__",
                 core::space_info(array.space).name);
    throw nb::python_error();
  }
  // Naming a stream would make CuPy wait on the host, and PyTorch would ignore it.
  core::order_after_queued(core::place_of(array), core::Side::device);
  mark_exported(view_of(view));
  const nb::handle dtype = reinterpret_cast<PyObject*>(numpy_dtype(array.dtype));
  const auto address =
      core::element_count(array) != 0 ? reinterpret_cast<std::uintptr_t>(array.data) : 0;
  nb::dict interface;
  interface["version"] = 3;
  interface["shape"] = shape_of(array);
  interface["strides"] = core::is_dense(array, VB_LAYOUT_RIGHT) ? nb::none() : strides_of(array);
  interface["typestr"] = dtype.attr("str");
  interface["descr"] = dtype.attr("descr");
  interface["data"] = nb::make_tuple(address, array.readonly != 0);
  interface["stream"] = nb::none();
  return interface;
}

Imported import_cuda_array_interface(nb::handle object, nb::handle interface) {
  if (has_entry(interface, "mask")) {
    throw core::Refusal("expected an array without a mask, got one with. Fill it first.");
  }
  const auto [address, readonly] = read_entry<std::pair<std::uintptr_t, bool>>(interface, "data");
  const nb::object dtype = parse_numpy_dtype(read_entry<nb::str>(interface, "typestr"));
  const auto extents = read_entry<Integers>(interface, "shape");
  const bool strided = has_entry(interface, "strides");
  const Integers strides = strided ? read_entry<Integers>(interface, "strides") : extents;
  if (strides.size() != extents.size()) {
    throw core::Refusal("__cuda_array_interface__ has " + std::to_string(strides.size()) +
                        " strides for " + std::to_string(extents.size()) + " extents.");
  }
  vb_array array =
      core::describe_foreign(reinterpret_cast<void*>(address),
                             dtype_from_numpy(reinterpret_cast<PyArray_Descr*>(dtype.ptr())),
                             static_cast<std::int64_t>(extents.size()), extents.data(),
                             strided ? strides.data() : nullptr);
  array.readonly = static_cast<std::int32_t>(readonly);

  // The interface names no device. Its stream needs no reading: a hand-over covers them all.
  const auto location = core::cuda::locate(array.data);
  if (!location && core::element_count(array) != 0) {
    throw core::Refusal("__cuda_array_interface__ gives the address " + std::to_string(address) +
                        ", which is not CUDA memory.");
  }
  array.space = location ? location->space : VB_CUDA_SPACE;
  array.device = location ? location->device : 0;
  return {array, nb::borrow(object)};
}

}  // namespace viewbridge::python
