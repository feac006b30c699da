// A snapshot of an array whose insides can be read only through Python.
#pragma once

#include <vector>

#include "python/frameworks/framework.hpp"

namespace viewbridge::python {

class ProbeSnapshot : public Snapshot {
 public:
  explicit ProbeSnapshot(nb::handle array) : array_(array) { watch(array); }
  ~ProbeSnapshot() override;

  /// A method without arguments, or an attribute, of the array's type must keep its answer.
  void probe(const char* name);
  /// `part` of the array must gain no reference and no attribute.
  void hold_and_watch(nb::object part);
  /// Records the reference counts, once the caller holds nothing but the array.
  void seal();

  bool still_holds() const override;

 private:
  struct Probe {
    nb::object reader;
    nb::object answer;
  };

  struct Watched {
    PyObject* object;
    PyTypeObject* type;
    Py_ssize_t references;
    bool was_tracked;
  };

  void watch(nb::handle object);

  nb::handle array_;
  std::vector<Probe> probes_;
  std::vector<Watched> watched_;
  std::vector<nb::object> parts_;
};

}  // namespace viewbridge::python
