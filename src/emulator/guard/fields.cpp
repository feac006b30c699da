#include "emulator/guard/fields.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <utility>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "call/values.hpp"
#include "emulator/copies.hpp"

namespace viewbridge::emulator {
namespace {

/// Its keyword or else its position, as a recording has them, and the parameter of a model's file.
std::vector<std::string> other_names(const call::Arguments& arguments, const call::Node& node,
                                     const vb_model& model) {
  const call::Node& root = arguments.root_of(node);
  std::vector<std::string> names{
      root.name != nullptr ? std::string(root.key()) : "argument" + std::to_string(root.index + 1)};
  if (root.name == nullptr && model.parameter_names != nullptr &&
      root.index < model.parameter_count)
    names.emplace_back(model.parameter_names[root.index]);
  for (std::string& name : names) arguments.append_entry_path(node, name);
  return names;
}

/// Adds the numbers too, and then drops those that have no bounds.
void attach_bounds(std::vector<GuardedField>& fields, const call::Arguments& arguments,
                   const vb_model& model, const Settings& settings) {
  std::map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < fields.size(); ++place)
    places.emplace(fields[place].name, place);
  const std::size_t count = fields.size();
  std::size_t next_array = 0;
  for (const call::Node& node : arguments.nodes()) {
    const bool is_number = node.value.kind == VB_SCALAR_ARGUMENT;
    if (node.array == nullptr && !is_number) continue;
    const std::vector<std::string> names = other_names(arguments, node, model);
    const std::size_t place = is_number ? fields.size() : next_array++;
    if (is_number) {
      fields.push_back({names.back(), Role::input,
                        call::as_array(*static_cast<const vb_scalar*>(node.value.value))});
    }
    for (const std::string& name : names) places.emplace(name, place);
  }
  for (const Bound& bound : settings.bounds) {
    const auto found = places.find(bound.field);
    if (found != places.end()) {
      fields[found->second].bounds.push_back(&bound);
      continue;
    }
    std::vector<std::string> known;
    for (const GuardedField& field : fields) known.push_back(field.name);
    throw core::Refusal(
        std::string(bound.is_training_range ? "expected a training range" : "expected bounds") +
        " for the fields " + quoted_list(known) + ", got " + quoted_list({bound.field}) +
        ". Correct that name, or give it to the argument.");
  }
  const auto is_free = [](const GuardedField& field) { return field.bounds.empty(); };
  fields.erase(
      std::remove_if(fields.begin() + static_cast<std::ptrdiff_t>(count), fields.end(), is_free),
      fields.end());
}

/// The extent along the row axis of the fields that are `chosen`, or VB_ANY if none has that axis.
template <class Chosen>
std::int64_t common_rows(const std::vector<GuardedField>& fields, std::optional<int> row_axis,
                         const Chosen& is_chosen) {
  const GuardedField* first = nullptr;
  std::int64_t rows = VB_ANY;
  for (const GuardedField& field : fields) {
    const int axis = axis_in(field.array, row_axis);
    if (axis == VB_ANY || !is_chosen(field)) continue;
    if (first == nullptr) {
      first = &field;
      rows = field.array.extents[axis];
    } else if (field.array.extents[axis] != rows) {
      throw core::Refusal(
          "by_row: expected " + std::to_string(rows) + " rows in " + field.name + ", as in " +
          first->name + ", got shape " + core::tuple_text(field.array.extents, field.array.rank) +
          ". Check the axis, and mark the inputs with in and the rows' outputs with out.");
    }
  }
  return rows;
}

void require_limits_fit(const GuardedField& field) {
  std::int64_t in_row = 1;
  for (int axis = 0; axis < field.array.rank; ++axis)
    in_row *= axis != field.row_axis ? field.array.extents[axis] : 1;
  for (const Bound* bound : field.bounds) {
    const std::int64_t count = bound->limits->count();
    if (count == 1 || (count == in_row && field.row_axis != VB_ANY)) continue;
    throw core::Refusal("the training range of " + field.name + " is for rows of " +
                        std::to_string(count) + " elements, got shape " +
                        core::tuple_text(field.array.extents, field.array.rank) +
                        ". Call by_row with the axis that the range was written for.");
  }
}

}  // namespace

std::vector<GuardedField> fields_of(const vb_call& call, const call::Arguments& arguments,
                                    const vb_model& model, const Settings& settings) {
  std::vector<std::string> names = arguments.field_names();
  const std::vector<bool> is_pure = pure_outputs(arguments);
  std::vector<GuardedField> fields;
  fields.reserve(names.size() + 1);
  for (std::size_t number = 0; number < names.size(); ++number) {
    const vb_array& array = *arguments.array(number).array;
    const Role writable = is_pure[number] ? Role::output : Role::updated;
    fields.push_back({std::move(names[number]), array.readonly != 0 ? Role::input : writable, array,
                      core::Holder(array)});
  }
  if (call.result != nullptr) fields.push_back({"result", Role::result});
  if (!settings.bounds.empty()) attach_bounds(fields, arguments, model, settings);
  if (call.result != nullptr) {
    const auto result = fields.begin() + static_cast<std::ptrdiff_t>(names.size());
    std::rotate(result, result + 1, fields.end());
  }
  return fields;
}

std::int64_t find_rows(std::vector<GuardedField>& fields, const Settings& settings,
                       bool has_model_run) {
  std::int64_t rows = common_rows(fields, settings.axis, [](const GuardedField& field) {
    return field.role == Role::output || field.role == Role::result;
  });
  if (rows == VB_ANY)
    rows = common_rows(fields, settings.axis, std::mem_fn(&GuardedField::is_written));
  if (rows == VB_ANY && settings.axis) {
    // Only the result would have had rows, so the first input that has the axis stands for it.
    const auto stand_in = std::find_if(
        fields.begin(), fields.end(),
        [&](const GuardedField& field) { return axis_in(field.array, settings.axis) != VB_ANY; });
    if (has_model_run || stand_in == fields.end() || fields.back().role != Role::result) {
      throw core::Refusal("by_row: expected an output with an axis " +
                          std::to_string(*settings.axis) +
                          ", got none. Choose an axis that the outputs have.");
    }
    rows = stand_in->array.extents[axis_in(stand_in->array, settings.axis)];
  }
  for (GuardedField& field : fields) {
    const int rank = field.array.rank;
    if (settings.axis && rank != 0) {
      // A surface field beside (level, column) has too few axes, and has the rows all the same.
      const int axis = axis_in(field.array, std::clamp(*settings.axis, -rank, rank - 1));
      if (field.array.extents[axis] == rows) field.row_axis = axis;
    }
    require_limits_fit(field);
  }
  return rows;
}

}  // namespace viewbridge::emulator
