#include "emulator/shadow.hpp"

#include <cstddef>
#include <string>
#include <vector>

#include "array/array.hpp"
#include "array/text.hpp"
#include "call/arguments.hpp"
#include "call/observed_result.hpp"
#include "call/values.hpp"
#include "device/memory/buffer.hpp"
#include "emulator/copies.hpp"
#include "record/recorded_run.hpp"

namespace viewbridge::emulator {
namespace {

struct ShadowCall {
  std::int64_t number = 0;
  std::vector<core::Buffer> copies;
  std::vector<core::Buffer> starts;  // of the arrays that are updated in place
  core::Buffer result;
};

void require_known_tolerances(const Settings& settings, const call::Arguments& arguments,
                              const vb_call& call) {
  const std::vector<std::string> names = arguments.field_names();
  std::vector<std::string> compared;
  for (std::size_t number = 0; number < names.size(); ++number) {
    if (arguments.array(number).array->readonly == 0) compared.push_back(names[number]);
  }
  if (call.result != nullptr) compared.emplace_back("result");
  core::in_operation(call.name, [&] { settings.require_tolerances_among(compared); });
}

void run_on_copies(Trial& trial, const vb_call& call, const call::Arguments& arguments,
                   ShadowCall& shadow) {
  const std::vector<bool> is_pure = pure_outputs(arguments);
  for (std::size_t number = 0; number < is_pure.size(); ++number) {
    const vb_array& array = *arguments.array(number).array;
    const bool is_updated = array.readonly == 0 && !is_pure[number];
    shadow.starts.push_back(is_updated ? core::snapshot_beside(array) : core::Buffer());
  }
  // Read-only arrays are copied too, since PyTorch and CuPy can write to them.
  const Substitution substitution(arguments, [&](std::size_t number) {
    const vb_array& array = *arguments.array(number).array;
    if (!is_pure[number]) return core::snapshot_beside(array);
    core::Buffer blank =
        core::take_buffer(core::copy_pattern(array), core::place_of(array), "viewbridge::snapshot");
    mark_unwritten(blank.array, Team(call));
    return blank;
  });
  shadow.copies = substitution.copies();
  const call::ObservedCall observed(call, [&](const vb_argument& result) {
    if (const auto array = call::numbers_in(result)) shadow.result = core::snapshot_on_host(*array);
  });
  call::check(record::run(&trial.model(), &observed.call));
}

std::vector<FieldFigures> measure_all(const ShadowCall& shadow, const Settings& settings,
                                      const vb_call& call, const vb_argument& result) {
  const call::Arguments arguments(call);
  if (arguments.array_count() != shadow.copies.size()) {
    throw core::Refusal(call.name + std::string(": the routine changed the number of arrays."));
  }
  std::vector<FieldFigures> fields;
  const auto add = [&](const std::string& name, const core::Buffer& actual,
                       const vb_array& expected, const core::Buffer& start, bool was_marked) {
    core::in_operation(
        [&] { return call.name + (", " + name); },
        [&] {
          if (!actual) throw core::Refusal("expected a number or an array, got nothing.");
          fields.push_back(
              measure(name, {actual.array, expected, start ? &start.array : nullptr, was_marked},
                      settings, shadow.number, core::process_rank()));
        });
  };
  const std::vector<std::string> names = arguments.field_names();
  for (std::size_t number = 0; number < names.size(); ++number) {
    const vb_array& array = *arguments.array(number).array;
    const core::Buffer& start = shadow.starts[number];
    if (array.readonly == 0) add(names[number], shadow.copies[number], array, start, !start);
  }
  if (const auto expected = call::numbers_in(result))
    add("result", shadow.result, *expected, {}, false);
  return fields;
}

}  // namespace

core::Kept shadow_before(Trial& trial, const vb_call& call) {
  trial.require_kind(VB_SHADOW);
  const TrialScope scope(call);
  const call::Arguments arguments(call);
  require_known_tolerances(*trial.settings(), arguments, call);
  core::Kept pending(new core::Boxed<ShadowCall>);
  ShadowCall& shadow = core::Boxed<ShadowCall>::in(pending.get());
  shadow.number = trial.count_call();
  const auto failure = failure_of([&] { run_on_copies(trial, call, arguments, shadow); });
  if (!failure) return pending;
  trial.count_failure(*failure);
  return {};
}

void shadow_after(Trial& trial, vb_keeper* pending, const vb_call& call,
                  const vb_argument& result) {
  const TrialScope scope(call);
  const auto failure = failure_of([&] {
    const std::vector<FieldFigures> fields =
        measure_all(core::Boxed<ShadowCall>::in(pending), *trial.settings(), call, result);
    trial.add(fields);
    for (const FieldFigures& field : fields) {
      if (field.all.unwritten == 0) continue;
      throw core::Refusal(call.name +
                          (": the model did not write " + std::to_string(field.all.unwritten)) +
                          " of the " + std::to_string(field.all.count) + " elements of " +
                          field.name + unwritten_remedy);
    }
  });
  if (failure) trial.count_failure(*failure);
}

}  // namespace viewbridge::emulator
