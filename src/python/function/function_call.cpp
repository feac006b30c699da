#include "python/function/function_call.hpp"

#include <optional>
#include <string>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "device/device_scope.hpp"
#include "python/function/abi_values.hpp"
#include "python/function/dropped_result.hpp"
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

}  // namespace

bool needs_host_arrays(PyObject* callable) {
  const Takes* takes = takes_behind(callable);
  return takes != nullptr && takes->convention.library == Library::numpy;
}

nb::object call_function(PyObject* callable, const vb_call& call, ResultUse use) {
  const RegionEvent region(call.name);
  const core::DeviceScope device(call);
  const Callee callee = callee_of(callable);
  Invocation invocation(call, callee, use == ResultUse::kept);
  return invocation.run([&](nb::object& result) {
    if (!result.is_none()) {
      const bool is_for_later = use == ResultUse::kept && !invocation.may_cast_results();
      if (!is_for_later) core::in_operation(call.name, [&] { require_body_ran(result); });
      if (use >= ResultUse::dropped) fill_outputs(call, invocation, result);
    }
    if (use == ResultUse::dropped) result.reset();  // or a returned argument would count as kept
  });
}

void give_result(const vb_call& call, nb::handle result) {
  std::optional<Converted> value;
  core::in_operation([&] { return call.name + std::string(", result"); },
                     [&] { value.emplace(result, call.result->wanted, call.instance); });
  if (value) call::check(call.result->take(call.result, &value->argument));
}

}  // namespace viewbridge::python
