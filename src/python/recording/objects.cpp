#include "python/recording/objects.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "python/frameworks/current_streams.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

class ObjectWalk {
 public:
  ObjectWalk(record::Entry& entry, bool is_result) : entry_(entry), is_result_(is_result) {}

  void add(nb::handle object) {
    if (add_plain(object)) return;
    if (PyArray_IsScalar(object.ptr(), Generic)) {
      if (add_plain(object.attr("item")())) return;
    } else if (add_container(object) || add_array(object)) {
      return;
    }
    entry_.add_unrecorded(text_of(object.type().attr("__qualname__")));
  }

 private:
  /// Python's own limit of recursion allows no deeper file to be read.
  static constexpr std::size_t deepest = 200;
  /// A few lists that each hold the next one twice would stand for any number.
  static constexpr std::size_t most_containers = 1 << 20;

  bool add_plain(nb::handle object) {
    PyObject* const pointer = object.ptr();
    std::int64_t integer = 0;
    if (object.is_none()) {
      entry_.add_json("null");
    } else if (PyFloat_CheckExact(pointer)) {
      entry_.add_real(PyFloat_AS_DOUBLE(pointer));
    } else if (PyLong_CheckExact(pointer) && nb::try_cast(object, integer)) {
      entry_.add_integer(integer);
    } else if (PyComplex_CheckExact(pointer)) {
      vb_scalar scalar{
          {VB_COMPLEX, 16}, 0, PyComplex_RealAsDouble(pointer), PyComplex_ImagAsDouble(pointer)};
      entry_.add({VB_SCALAR_ARGUMENT, &scalar});
    } else if (PyUnicode_CheckExact(pointer) && PyUnicode_IS_ASCII(pointer)) {
      entry_.add_text({static_cast<const char*>(PyUnicode_DATA(pointer)), nb::len(object)});
    } else if (PyBool_Check(pointer) || PyLong_CheckExact(pointer) ||
               PyUnicode_CheckExact(pointer)) {
      entry_.add_json(text_of(nb::module_::import_("json").attr("dumps")(object)));
    } else {
      return false;
    }
    return true;
  }

  /// Its items, or a dict's keys and values by turns. It is empty for any other object.
  nb::object parts_of(nb::handle object) const {
    if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) return nb::tuple(object);
    nb::object entries = nb::borrow(object);
    if (is_result_ && !PyArray_Check(object.ptr()) && !is_view(object)) {
      entries = nb::module_::import_("viewbridge._recording.layout").attr("entries_of")(object);
    }
    if (!PyDict_Check(entries.ptr())) return {};
    nb::list parts;
    for (const auto [key, value] : nb::borrow<nb::dict>(entries)) {
      if (!PyUnicode_CheckExact(key.ptr())) return {};
      parts.append(key);
      parts.append(value);
    }
    return parts;
  }

  bool add_container(nb::handle object) {
    PyObject* const pointer = object.ptr();
    const bool holds_itself = std::find(open_.begin(), open_.end(), pointer) != open_.end();
    if (holds_itself || open_.size() == deepest || containers_ == most_containers) return false;
    const nb::object parts = parts_of(object);
    if (!parts) return false;
    record::Container container = record::Container::dict;
    if (PyList_Check(pointer)) container = record::Container::list;
    if (PyTuple_Check(pointer)) container = record::Container::tuple;
    ++containers_;
    open_.push_back(pointer);
    entry_.open(container);
    for (const nb::handle part : parts) add(part);
    entry_.close(container);
    open_.pop_back();
    return true;
  }

  bool add_array(nb::handle object) {
    if (PyBytes_Check(object.ptr()) || !is_array(object)) return false;
    std::optional<CurrentStreams> streams;  // or CuPy would order its default stream
    if (core::Stream* const stream = core::StreamScope::current()) streams.emplace(*stream);
    std::optional<Imported> imported;
    status_of([&] { imported.emplace(import_to_copy(object)); });
    if (!imported) {
      if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
      PyErr_Clear();
      return false;
    }
    entry_.add_foreign(imported->array,
                       is_view(object) ? "" : text_of(object.type().attr("__module__")));
    return true;
  }

  record::Entry& entry_;
  bool is_result_;
  std::vector<PyObject*> open_;
  std::size_t containers_ = 0;
};

}  // namespace

void add_object(record::Entry& entry, nb::handle object) {
  ObjectWalk(entry, entry.is_of_end()).add(object);
}

}  // namespace viewbridge::python
