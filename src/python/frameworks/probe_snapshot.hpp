// A snapshot of an array whose insides can be read only through Python.
#pragma once

#include <vector>

#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

class ProbeSnapshot : public Snapshot {
 public:
  explicit ProbeSnapshot(nb::handle array) { watch(array); }
  ~ProbeSnapshot() override;

  /// `reader`, a function, method or attribute of a type, must keep its answer for `subject`.
  void probe(nb::handle reader, nb::handle subject);
  /// `part` of the array must gain no reference and no attribute.
  void hold_and_watch(nb::object part);
  /// Records the reference counts, once the caller holds nothing but the array.
  void seal();

  bool still_holds() const override;

 private:
  struct Probe {
    nb::handle reader;
    nb::object subject_reference;  // empty for the array, which is only borrowed
    nb::handle subject;
    nb::object answer;
  };

  struct Watched {
    PyObject* object;
    PyTypeObject* type;
    Py_ssize_t references;
    bool was_tracked;
  };

  void watch(nb::handle object);

  std::vector<Probe> probes_;
  std::vector<Watched> watched_;
  std::vector<nb::object> parts_;
};

}  // namespace viewbridge::python
