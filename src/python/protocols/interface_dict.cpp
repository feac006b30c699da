#include "python/protocols/interface_dict.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <string>
#include <utility>
#include <vector>

#include "core/array.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/space.hpp"
#include "python/numpy_api.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

using Integers = std::vector<std::int64_t>;

struct Reader {
  std::string name;
  nb::handle interface;

  nb::object get(const char* key) const { return interface.attr("get")(key); }
  bool has(const char* key) const { return !get(key).is_none(); }

  [[noreturn]] void refuse(const char* key) const {
    throw core::Refusal(name + " has an invalid '" + key + "': " + text_of(get(key)) + ".");
  }

  template <class T>
  T read(const char* key) const {
    T value{};
    if (!nb::try_cast(get(key), value)) refuse(key);
    return value;
  }

  std::int64_t scale(const char* key, std::int64_t count, std::int64_t size) const {
    if (__builtin_mul_overflow(count, size, &count)) refuse(key);
    return count;
  }
};

}  // namespace

void deny_interface(const char* name, const vb_array& array) {
  PyErr_Format(PyExc_AttributeError, "a View of %s in %s has no %s", core::info(array.dtype).name,
               core::space_info(array.space).name, name);
  throw nb::python_error();
}

nb::dict write_interface(const vb_array& array, int version, const void* data) {
  const nb::handle dtype = reinterpret_cast<PyObject*>(numpy_dtype(array.dtype));
  nb::dict interface;
  interface["version"] = version;
  interface["shape"] = shape_of(array);
  interface["strides"] = core::is_dense(array, VB_LAYOUT_RIGHT) ? nb::none() : strides_of(array);
  interface["typestr"] = dtype.attr("str");
  interface["descr"] = dtype.attr("descr");
  interface["data"] = nb::make_tuple(reinterpret_cast<std::uintptr_t>(data), array.readonly != 0);
  return interface;
}

vb_array read_interface(const char* name, nb::handle interface, Unit unit) {
  const Reader reader{name, interface};
  if (reader.has("mask")) {
    throw core::Refusal("expected an array without a mask, got one with. Fill it first.");
  }
  auto [address, readonly] = reader.read<std::pair<std::uintptr_t, bool>>("data");
  const nb::object descriptor = parse_numpy_dtype(reader.read<nb::str>("typestr"));
  const vb_dtype dtype = dtype_from_numpy(reinterpret_cast<PyArray_Descr*>(descriptor.ptr()));
  const auto extents = reader.read<Integers>("shape");
  const bool strided = reader.has("strides");
  Integers strides = strided ? reader.read<Integers>("strides") : Integers(extents.size());
  if (strides.size() != extents.size()) {
    throw core::Refusal(reader.name + " has " + std::to_string(strides.size()) + " strides for " +
                        std::to_string(extents.size()) + " extents.");
  }
  if (unit == Unit::elements) {
    for (std::int64_t& stride : strides) stride = reader.scale("strides", stride, dtype.itemsize);
    if (reader.has("offset")) {
      address += reader.scale("offset", reader.read<std::int64_t>("offset"), dtype.itemsize);
    }
  }
  vb_array array = core::describe_foreign(reinterpret_cast<void*>(address), dtype,
                                          static_cast<std::int64_t>(extents.size()), extents.data(),
                                          strided ? strides.data() : nullptr);
  array.readonly = static_cast<std::int32_t>(readonly);
  return array;
}

}  // namespace viewbridge::python
