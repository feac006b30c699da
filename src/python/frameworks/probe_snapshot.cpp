#include "python/frameworks/probe_snapshot.hpp"

#include <algorithm>
#include <utility>

namespace viewbridge::python {
namespace {

/// Empty, with an exception set, if the reader fails.
nb::object read_probe(nb::handle reader, nb::handle subject) {
  PyTypeObject* type = Py_TYPE(reader.ptr());
  return nb::steal(type->tp_call != nullptr
                       ? PyObject_CallOneArg(reader.ptr(), subject.ptr())
                       : type->tp_descr_get(reader.ptr(), subject.ptr(), nullptr));
}

bool has_attributes(PyObject* object) {
  if (Py_TYPE(object)->tp_dictoffset == 0) return false;
  const nb::object attributes = nb::steal(PyObject_GenericGetDict(object, nullptr));
  // Someone who holds the dictionary could fill it later.
  return !attributes.is_valid() || PyDict_GET_SIZE(attributes.ptr()) != 0 ||
         Py_REFCNT(attributes.ptr()) > 2;
}

}  // namespace

ProbeSnapshot::~ProbeSnapshot() {
  for (const Watched& watched : watched_) {
    if (watched.was_tracked && PyObject_GC_IsTracked(watched.object) == 0) {
      PyObject_GC_Track(watched.object);
    }
  }
}

void ProbeSnapshot::probe(const char* name) {
  nb::object reader = array_.type().attr(name);
  nb::object answer = checked(read_probe(reader, array_).release().ptr());
  probes_.push_back({std::move(reader), std::move(answer)});
}

void ProbeSnapshot::hold_and_watch(nb::object part) {
  parts_.push_back(std::move(part));
  watch(parts_.back());
}

void ProbeSnapshot::watch(nb::handle object) {
  const bool tracked = PyObject_GC_IsTracked(object.ptr()) != 0;
  watched_.push_back({object.ptr(), Py_TYPE(object.ptr()), 0, tracked});
  // Between calls the memory may be freed, so `gc.get_objects()` must not find the array.
  if (tracked) PyObject_GC_UnTrack(object.ptr());
}

void ProbeSnapshot::seal() {
  for (Watched& watched : watched_) watched.references = Py_REFCNT(watched.object);
}

bool ProbeSnapshot::still_holds() const {
  const auto is_untouched = [](const Watched& watched) {
    return Py_REFCNT(watched.object) == watched.references &&
           Py_TYPE(watched.object) == watched.type && !has_weak_references(watched.object) &&
           !has_attributes(watched.object);
  };
  const auto answers_the_same = [this](const Probe& probe) {
    const nb::object answer = read_probe(probe.reader, array_);
    return answer.is_valid() &&
           PyObject_RichCompareBool(answer.ptr(), probe.answer.ptr(), Py_EQ) == 1;
  };
  if (std::all_of(watched_.begin(), watched_.end(), is_untouched) &&
      std::all_of(probes_.begin(), probes_.end(), answers_the_same)) {
    return true;
  }
  PyErr_Clear();
  return false;
}

}  // namespace viewbridge::python
