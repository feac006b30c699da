// The callable that `viewbridge.takes` puts around a function.
#pragma once

#include <memory>
#include <string>

#include "python/errors.hpp"
#include "python/function/convention.hpp"
#include "python/function/invocation.hpp"

namespace viewbridge::python {

struct Takes {
  struct State {
    call::History history;
    std::string name;
    std::unique_ptr<call::GraphCache> graphs;  // with graph=True
  };

  PyObject base;
  vectorcallfunc vectorcall;
  PyObject* function;
  PyObject* attributes;
  PyObject* weak_references;
  PyObject* code;  // of the Python function that stands in front of this, or null
  Convention convention;
  State* state;

  Callee callee(PyObject* self) const {
    return {function, &convention, &state->history, self, state->graphs.get()};
  }
};

/// Null unless `callable`, or the function of that method, has `takes`.
const Takes* takes_behind(PyObject* callable);

void add_takes(nb::module_& module);

}  // namespace viewbridge::python
