#include "python/protocols/interface_dict.hpp"

#include <optional>
#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "python/numpy_api.hpp"
#include "python/view/arguments.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

struct Integers {
  core::Axes values{};
  std::int64_t count = 0;
};

class Reader {
 public:
  Reader(const char* name, nb::handle interface) : name_(name), interface_(interface) {
    if (!nb::hasattr(interface, "get")) {
      throw core::Refusal("expected " + name_ + " to be a dict, got " + class_name(interface) +
                          ".");
    }
    if (!get("mask").is_none()) {
      throw core::Refusal("expected an array without a mask, got one with. Fill it first.");
    }
  }

  nb::object get(const char* key) const { return interface_.attr("get")(key); }

  /// The array whose address is the first of the two in "data".
  vb_array array_at_address(Unit unit) const {
    const nb::object data = get("data");
    std::uintptr_t address = 0;
    if (length_of(data) != 2 || !nb::try_cast(data[0], address)) refuse("data");
    const vb_dtype type = dtype();
    const bool counts_elements = unit == Unit::elements;
    const std::int64_t offset =
        counts_elements ? scaled("offset", this->offset(), type.itemsize) : 0;
    vb_array array = array_at(core::displaced(reinterpret_cast<void*>(address), offset), type,
                              counts_elements ? type.itemsize : 1);
    array.readonly = PyObject_IsTrue(data[1].ptr());
    if (array.readonly < 0) refuse("data");
    return array;
  }

  vb_array array_in(const Py_buffer& buffer) const {
    if (PyBuffer_IsContiguous(&buffer, 'A') == 0) refuse("data");
    const std::int64_t start = offset();
    if (start < 0 || start > buffer.len) refuse("offset");
    vb_array array = array_at(core::displaced(buffer.buf, start), dtype(), 1);
    const core::ByteRange range = core::byte_range(array);
    const std::int64_t before = static_cast<char*>(array.data) - range.begin;
    if (before > start || static_cast<std::int64_t>(range.size) - before > buffer.len - start) {
      throw core::Refusal("expected elements within the " + std::to_string(buffer.len) +
                          " bytes of the data in " + name_ + ", got shape " +
                          text_of(shape_of(array)) + " with strides " + text_of(strides_of(array)) +
                          " from offset " + std::to_string(start) + ".");
    }
    array.readonly = static_cast<std::int32_t>(buffer.readonly != 0);
    return array;
  }

 private:
  [[noreturn]] void refuse(const char* key) const {
    PyErr_Clear();
    throw core::Refusal(name_ + " has an invalid '" + key + "': " + shown(get(key)) + ".");
  }

  /// -1 for text, and for what is no sequence.
  static Py_ssize_t length_of(nb::handle value) {
    if (PyUnicode_Check(value.ptr()) || PyBytes_Check(value.ptr())) return -1;
    const Py_ssize_t length = PySequence_Size(value.ptr());
    PyErr_Clear();
    return length;
  }

  std::int64_t integer(const char* key, nb::handle value) const {
    const std::int64_t number = PyNumber_AsSsize_t(value.ptr(), PyExc_OverflowError);
    if (PyErr_Occurred() != nullptr) refuse(key);
    return number;
  }

  std::int64_t scaled(const char* key, std::int64_t count, std::int64_t size) const {
    if (__builtin_mul_overflow(count, size, &count)) refuse(key);
    return count;
  }

  Integers integers(const char* key, std::int64_t scale) const {
    const nb::object sequence = get(key);
    Integers found{{}, length_of(sequence)};
    if (found.count < 0) refuse(key);
    core::require_supported_rank(found.count);
    for (int axis = 0; axis < found.count; ++axis) {
      found.values[axis] = scaled(key, integer(key, sequence[axis]), scale);
    }
    return found;
  }

  std::int64_t offset() const {
    const nb::object value = get("offset");
    return value.is_none() ? 0 : integer("offset", value);
  }

  vb_dtype dtype() const {
    const nb::object text = get("typestr");
    try {
      if (PyUnicode_Check(text.ptr()) || PyBytes_Check(text.ptr())) {
        return dtype_from_numpy(reinterpret_cast<PyArray_Descr*>(parse_numpy_dtype(text).ptr()));
      }
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_Exception)) throw;
    }
    refuse("typestr");
  }

  /// `scale` is the bytes in the unit of the strides.
  vb_array array_at(void* data, vb_dtype type, std::int64_t scale) const {
    const Integers extents = integers("shape", 1);
    std::optional<Integers> strides;
    if (!get("strides").is_none()) strides = integers("strides", scale);
    if (strides && strides->count != extents.count) {
      throw core::Refusal(name_ + " has " + std::to_string(strides->count) + " strides for " +
                          std::to_string(extents.count) + " extents.");
    }
    const vb_array array = core::describe_foreign(data, type, extents.count, extents.values.data(),
                                                  strides ? strides->values.data() : nullptr);
    core::require_addressable(array);
    return array;
  }

  std::string name_;
  nb::handle interface_;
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
  return Reader(name, interface).array_at_address(unit);
}

Imported read_numpy_interface(nb::handle object, nb::handle interface) {
  const Reader reader("__array_interface__", interface);
  const nb::object data = reader.get("data");
  // The dict may be all that holds the memory.
  if (PyObject_CheckBuffer(data.ptr()) == 0) {
    return {reader.array_at_address(Unit::bytes), nb::make_tuple(object, interface)};
  }
  const nb::object buffer = checked(PyMemoryView_FromObject(data.ptr()));
  return {reader.array_in(*PyMemoryView_GET_BUFFER(buffer.ptr())), nb::make_tuple(object, buffer)};
}

}  // namespace viewbridge::python
