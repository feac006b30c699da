// A call of a function that has `graph=True`.
#pragma once

#include <viewbridge/abi.h>

#include <functional>

#include "python/function/invocation.hpp"

namespace viewbridge::python {

inline bool is_number(nb::handle object) {
  return PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr());
}

/// Runs the function, and gives its result if the caller is to get that.
using PlainCall = std::function<nb::object(const vb_call& call)>;

/// Inside the call's StreamScope. The first call with some arguments is plain, the second captures,
/// and later ones replay.
nb::object call_with_graphs(const vb_call& call, const Callee& callee, bool keeps_result,
                            const PlainCall& plain);

/// The steady case, for a thread that does not hold the GIL. False if it did nothing.
bool try_replay(const vb_call& call, const Callee& callee);

/// Refuses to run Python once, where the host expects its work at every launch of a graph.
void require_no_host_capture(const vb_call& call, const char* remedy);

}  // namespace viewbridge::python
