#include "python/function/function_call.hpp"

#include <optional>
#include <string>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "device/order/stream_scope.hpp"
#include "python/function/abi_values.hpp"
#include "python/function/dropped_result.hpp"
#include "python/function/graphed_call.hpp"
#include "python/function/histories.hpp"
#include "python/function/invocation.hpp"
#include "python/function/outputs.hpp"
#include "python/function/takes.hpp"
#include "python/tools/instrumentation.hpp"

namespace viewbridge::python {
namespace {

/// Seeing through `takes` lets Views go straight to the framework, and orders the call once.
Callee callee_of(PyObject* callable) {
  const Takes* takes = takes_behind(callable);
  if (takes == nullptr) return {callable, nullptr, &history_of(callable), nullptr};
  return takes->callee(PyMethod_Check(callable) ? PyMethod_GET_SELF(callable) : nullptr);
}

[[gnu::always_inline]] inline nb::object call_plain(const vb_call& call, const Callee& callee,
                                                    ResultUse use) {
  if (has_departed) release_departed();
  Invocation invocation(call, callee, use == ResultUse::kept);
  return invocation.run([&](nb::object& result) {
    if (!result.is_none()) {
      const bool is_for_later = use == ResultUse::kept && !invocation.may_cast_results();
      if (!is_for_later) core::in_operation(call.name, [&] { require_body_ran(result); });
      if (use >= ResultUse::dropped) fill_outputs(call, invocation, result);
    }
    // A returned argument would count as kept. A graph has to know of a number.
    const bool is_telling = callee.graphs != nullptr && is_number(result);
    if (use == ResultUse::dropped && !is_telling) result.reset();
  });
}

[[gnu::noinline]] nb::object call_graphed(const vb_call& call, const Callee& callee,
                                          ResultUse use) {
  return call_with_graphs(call, callee, use == ResultUse::kept,
                          [&](const vb_call& one) { return call_plain(one, callee, use); });
}

}  // namespace

bool needs_host_arrays(PyObject* callable) {
  const Takes* takes = takes_behind(callable);
  return takes != nullptr && takes->convention.library == Library::numpy;
}

Replayer::Replayer(PyObject* callable) {
  if (takes_behind(callable) != nullptr) callee_ = callee_of(callable);
}

bool Replayer::try_replay(const vb_call& call) const { return python::try_replay(call, callee_); }

nb::object call_function(PyObject* callable, const vb_call& call, ResultUse use) {
  const RegionEvent region(call.name);
  const core::StreamScope scope(call);
  const Callee callee = callee_of(callable);
  if (callee.graphs != nullptr) return call_graphed(call, callee, use);
  if (call.instance != nullptr) {
    require_no_host_capture(call, "Use takes(..., graph=True), or call outside of the capture.");
  }
  return call_plain(call, callee, use);
}

void give_result(const vb_call& call, nb::handle result) {
  const core::StreamScope scope(call);
  std::optional<CurrentStreams> streams;  // `item` copies on the current one
  if (core::Stream* const stream = core::StreamScope::current()) streams.emplace(*stream);
  std::optional<Converted> value;
  core::in_operation([&] { return call.name + std::string(", result"); },
                     [&] { value.emplace(result, call.result->wanted, call.instance); });
  if (value) call::check(call.result->take(call.result, &value->argument));
}

}  // namespace viewbridge::python
