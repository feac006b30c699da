#include "python/tools/tuning_callbacks.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "array/errors.hpp"

namespace viewbridge::python {
namespace {

using tools::Slot;
using tools::ValueType;
using tools::Variable;
using tools::VariableInfo;

nb::object value_at(const void* address, ValueType type, std::size_t index = 0) {
  if (type == ValueType::real) return nb::float_(static_cast<const double*>(address)[index]);
  if (type == ValueType::integer) return nb::int_(static_cast<const std::int64_t*>(address)[index]);
  const char* text = static_cast<const tools::ValueText*>(address)[index];
  return decoded({text, strnlen(text, sizeof(tools::ValueText))});
}

nb::object value_of(const Variable& variable) {
  return variable.info != nullptr ? value_at(&variable.value, variable.info->type) : nb::none();
}

nb::dict values_of(const Variable* variables, std::size_t count) {
  nb::dict values;
  for (const Variable* variable = variables; variable != variables + count; ++variable) {
    values[nb::int_(variable->id)] = value_of(*variable);
  }
  return values;
}

nb::object candidates_of(const VariableInfo& info) {
  if (info.candidates == tools::Candidates::unbounded) return nb::none();
  if (info.candidates == tools::Candidates::range) {
    const tools::ValueRange& range = info.range;
    return argument_classes.attr("ValueRange")(
        value_at(&range.lower, info.type), value_at(&range.upper, info.type),
        value_at(&range.step, info.type), range.open_lower, range.open_upper);
  }
  nb::list values;
  for (std::size_t index = 0; index < info.set.size; ++index) {
    values.append(value_at(info.set.values, info.type, index));
  }
  return values;
}

nb::object describe(const VariableInfo& info) {
  constexpr std::array categories{"categorical", "ordinal", "interval", "ratio"};
  const std::array types{&PyFloat_Type, &PyLong_Type, &PyUnicode_Type};
  const nb::handle type = reinterpret_cast<PyObject*>(types.at(static_cast<int>(info.type)));
  return argument_classes.attr("VariableInfo")(type, categories.at(info.category),
                                               candidates_of(info));
}

bool try_assign(Variable& variable, nb::handle value) {
  tools::Value& target = variable.value;
  if (variable.info == nullptr) return false;
  if (variable.info->type == ValueType::real) return nb::try_cast(value, target.real);
  if (variable.info->type == ValueType::integer) {
    return PyIndex_Check(value.ptr()) != 0 && nb::try_cast(value, target.integer);
  }
  if (!PyUnicode_Check(value.ptr()) || text_of(value).size() >= sizeof(target.text)) return false;
  const std::string text = text_of(value);
  std::memcpy(target.text, text.c_str(), text.size() + 1);
  return true;
}

/// Kokkos indexes its own tables with what it gets back.
bool is_candidate(const Variable& variable) {
  const nb::object candidates = candidates_of(*variable.info);
  return candidates.is_none() ||
         PySequence_Contains(candidates.ptr(), value_of(variable).ptr()) == 1;
}

/// Changes nothing unless every choice is good.
void choose(Variable* outputs, std::size_t count, nb::handle choices) {
  if (choices.is_none()) return;
  if (!PyDict_Check(choices.ptr())) {
    throw core::Refusal("expected request_output_values to return a dict or None, got " +
                        class_name(choices) + ".");
  }
  std::vector<Variable> chosen(outputs, outputs + count);
  for (const auto entry : nb::borrow<nb::dict>(choices)) {
    const auto found = std::find_if(chosen.begin(), chosen.end(), [&](const Variable& variable) {
      return entry.first.equal(nb::int_(variable.id));
    });
    if (found == chosen.end() || !try_assign(*found, entry.second) || !is_candidate(*found)) {
      throw core::Refusal("expected the id of a requested output and one of its candidates, got " +
                          text_of(nb::repr(entry.first)) + ": " + text_of(nb::repr(entry.second)) +
                          ". The defaults are kept.");
    }
  }
  std::copy(chosen.begin(), chosen.end(), outputs);
}

}  // namespace

void call_tuning_callback(nb::handle function, const tools::Event& event) {
  const std::uint64_t context = event.number(0);
  switch (event.slot()) {
    case Slot::begin_context:
      function(context);
      break;
    case Slot::end_context:
      function(context, value_of(*event.pointer<Variable>(1)));
      break;
    case Slot::declare_optimization_goal: {
      const tools::Goal& goal = *event.pointer<tools::Goal>(1);
      function(context, goal.id, goal.maximizes != 0 ? "maximize" : "minimize");
      break;
    }
    case Slot::request_output_values: {
      auto* outputs = event.pointer<Variable>(4);
      choose(outputs, event.number(3),
             function(context, values_of(event.pointer<Variable>(2), event.number(1)),
                      values_of(outputs, event.number(3))));
      break;
    }
    default:
      function(decoded(event.text(0)), event.number(1), describe(*event.pointer<VariableInfo>(2)));
  }
}

}  // namespace viewbridge::python
