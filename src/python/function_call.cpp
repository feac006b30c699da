#include "python/function_call.hpp"

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "core/array.hpp"
#include "core/assignment.hpp"
#include "core/errors.hpp"
#include "core/requirement.hpp"
#include "python/import_array.hpp"
#include "python/invocation.hpp"
#include "python/takes.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

vb_array* array_at(const vb_call& call, std::size_t index) {
  const vb_argument& argument = call.arguments[index];
  return argument.kind != VB_OBJECT_ARGUMENT ? static_cast<vb_array*>(argument.value) : nullptr;
}

template <class Action>
void for_argument(const vb_call& call, std::size_t index, const Action& action) {
  core::in_operation([&] { return name_argument(call.name, index, array_at(call, index)); },
                     action);
}

/// Checks every returned array before it writes any.
void fill_outputs(const vb_call& call, nb::handle result) {
  std::vector<std::size_t> outputs;
  for (std::size_t index = 0; index < call.argument_count; ++index) {
    if (call.arguments[index].kind == VB_OUT_ARGUMENT) outputs.push_back(index);
  }
  if (outputs.empty()) return;

  const bool is_sequence = PyTuple_Check(result.ptr()) || PyList_Check(result.ptr());
  const nb::tuple returned = is_sequence ? nb::tuple(result) : nb::make_tuple(result);
  if (returned.size() != outputs.size()) {
    throw core::Refusal(std::string(call.name) + ", result: expected " +
                        std::to_string(outputs.size()) + " for the out arguments, got " +
                        std::to_string(returned.size()) +
                        ". Return one array for each, and None for one that was written in place.");
  }
  std::vector<Imported> sources;
  std::vector<core::Assignment> assignments;
  for (std::size_t position = 0; position < outputs.size(); ++position) {
    if (returned[position].is_none()) continue;
    const vb_array& destination = *array_at(call, outputs[position]);
    for_argument(call, outputs[position], [&] {
      vb_array& source = sources.emplace_back(import_array(returned[position])).array;
      if (source.runtime == nullptr && source.space != VB_HOST_SPACE) source.runtime = call.runtime;
      core::require_copyable(destination, source);
      assignments.push_back({destination, source});
    });
  }
  // The copies are made together, and each event has to end before the next begins.
  for (const auto& [destination, source] : assignments) {
    if (!core::same_elements(destination, source)) const CopyEvent event(destination, source);
  }
  core::assign_all(*call.runtime, std::move(assignments));
}

}  // namespace

void admit(vb_array& array) {
  if (array.data == nullptr && core::element_count(array) != 0) {
    throw core::Refusal("the View has shape " + core::tuple_text(array.extents, array.rank) +
                        " but no memory. Allocate it first.");
  }
  if (array.space == VB_HOST_SPACE) {
    array.device = 0;
  } else {
    core::resolve_device(array);
  }
}

nb::object call_function(const vb_call& call, bool wants_result) {
  const RegionEvent region(call.name);
  // Seeing through `takes` lets Views go straight to the framework, and orders the call once.
  const bool is_method = PyMethod_Check(call.callable);
  const Takes* takes = as_takes(is_method ? PyMethod_GET_FUNCTION(call.callable) : call.callable);

  Invocation invocation(takes != nullptr ? &takes->convention : nullptr, call.runtime,
                        call.instance);
  if (takes != nullptr && is_method) invocation.add_object(PyMethod_GET_SELF(call.callable));
  for (std::size_t index = 0; index < call.argument_count; ++index) {
    for_argument(call, index, [&] {
      if (vb_array* array = array_at(call, index)) {
        admit(*array);
        invocation.add_array(*array);
      } else {
        invocation.add_object(static_cast<PyObject*>(call.arguments[index].value));
      }
    });
  }
  nb::object result = invocation.call(takes != nullptr ? takes->function : call.callable);
  if (wants_result) return result;
  // The result dies before `invocation`, so a returned argument does not count as kept.
  if (!result.is_none()) fill_outputs(call, result);
  return {};
}

}  // namespace viewbridge::python
