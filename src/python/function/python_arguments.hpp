// The ABI's form of arguments that come from Python.
#pragma once

#include <viewbridge/abi.h>

#include <forward_list>
#include <vector>

#include "array/small_vector.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// The lists and dicts of Views that hosts have passed to the calls now running. A `takes` further
/// in, such as that of `__init__` or `forward`, converts these and leaves Python's own alone.
PyObject* hosts_containers();
/// -1 if it is not one. Two of them may well be equal.
Py_ssize_t place_among_hosts(PyObject* container);

/// What it is given has to outlive it.
class PythonArguments {
 public:
  PythonArguments() = default;
  /// As a host would pass them: every list and dict counts, and `intents` has "in" or "out" under
  /// the `id` of such a View.
  explicit PythonArguments(nb::handle intents) : intents_(intents) {}

  /// `name` may be null.
  void add(nb::handle name, nb::handle value) { arguments_.push_back(describe(name, value)); }
  vb_call call(const char* name) const {
    return {static_cast<std::uint32_t>(arguments_.size()),
            arguments_.begin(),
            name,
            nullptr,
            nullptr,
            nullptr};
  }

 private:
  vb_argument describe(nb::handle name, nb::handle value);
  vb_argument describe(nb::handle value);
  vb_argument describe_container(nb::handle container);
  vb_argument describe_as_host(nb::handle value);

  nb::handle intents_;
  core::SmallVector<vb_argument, 16> arguments_;
  // These never move their entries, and allocate nothing while they are empty.
  std::forward_list<nb::object> held_;
  std::forward_list<vb_array> arrays_;
  std::forward_list<vb_scalar> scalars_;
  std::forward_list<vb_text> texts_;
  std::forward_list<vb_named> names_;
  std::forward_list<vb_group> groups_;
  std::forward_list<std::vector<vb_argument>> items_;
};

}  // namespace viewbridge::python
