// A host's call of a Python function.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/errors.hpp"
#include "python/function/invocation.hpp"

namespace viewbridge::python {

/// What becomes of the result. One that the host does not ask for fills the `out` arguments, and a
/// recording may observe it.
enum class ResultUse : std::uint8_t { kept, converted, dropped, observed };

inline ResultUse use_for(const vb_call& call) {
  if (call.result == nullptr) return ResultUse::dropped;
  return call.result->wanted.kind == VB_OBJECT_ARGUMENT ? ResultUse::kept : ResultUse::converted;
}

nb::object call_function(PyObject* callable, const vb_call& call, ResultUse use);

/// Hands it to `call.result`, in the form that is wanted.
void give_result(const vb_call& call, nb::handle result);

/// Replays the graphs of a function that has `graph=True`. The callable has to outlive it.
class Replayer {
 public:
  explicit Replayer(PyObject* callable);

  explicit operator bool() const { return callee_.graphs != nullptr; }
  /// It needs no GIL. False if the function has to be called instead.
  bool try_replay(const vb_call& call) const;

 private:
  Callee callee_{};
};

/// Whether it takes the arrays of a library that cannot read a GPU's memory.
bool needs_host_arrays(PyObject* callable);

}  // namespace viewbridge::python
