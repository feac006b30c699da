#include "emulator/guard/guard.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/masked_traps.hpp"
#include "array/text.hpp"
#include "call/arguments.hpp"
#include "call/observed_result.hpp"
#include "call/values.hpp"
#include "emulator/copies.hpp"
#include "emulator/figures/report.hpp"
#include "emulator/guard/fields.hpp"
#include "emulator/guard/verdict.hpp"
#include "emulator/scan/scan.hpp"
#include "record/recorded_run.hpp"

namespace viewbridge::emulator {
namespace {

class GuardedCall : public vb_fallback {
 public:
  GuardedCall(const Trial& trial, const vb_call& call)
      : vb_fallback{{1, &destroy, nullptr}, VB_ANY, nullptr},
        settings_(trial.settings()),
        team_(call) {}

  /// Gives whether the routine is needed.
  bool run_model(Trial& trial, const vb_call& call) {
    const call::Arguments arguments(call);
    array_count_ = arguments.array_count();
    fields_ = core::in_operation(
        call.name, [&] { return fields_of(call, arguments, trial.model(), *settings_); });
    std::optional<Rejection> rejection;
    std::int64_t all_rows = VB_ANY;
    try {
      prepare(trial.model().keeps_intents != 0);
      const std::optional<std::string> failure = failure_of([&] { run(trial.model(), call); });
      all_rows =
          core::in_operation(call.name, [&] { return find_rows(fields_, *settings_, !failure); });
      rejection = failure ? Rejection{*failure} : judge(fields_, all_rows, team_);
      if (rejection && !failure) rejection->cause = call.name + (": " + rejection->cause);
      if (rejection) keep_good_rows(all_rows, std::move(rejection->bad_rows));
    } catch (const std::exception&) {
      restore_all();
      throw;
    }
    trial.count_call(std::max<std::int64_t>(all_rows, 0));
    if (!rejection) return false;
    restore_all();
    trial.count_failure(rejection->cause, static_cast<std::int64_t>(bad_list_.size()));
    if (!settings_->recorded_as.empty() && record::prepare(nullptr)) {
      with_bad_rows(call,
                    [&](const vb_call& part) { record_ = record::before(part, nullptr, nullptr); });
    }
    return true;
  }

  void finish(const vb_call& call, const vb_argument& result) {
    const std::optional<vb_array> returned = call::numbers_in(result);
    const call::Arguments arguments(call);
    if (is_partial()) require_same_arrays(call, arguments, returned);
    if (record_) record_result(call, result, returned);
    if (!is_partial()) return;
    for (std::size_t number = 0; number < array_count_; ++number)
      merge(*arguments.array(number).array, fields_[number]);
    if (returned && has_result_rows()) merge(*returned, fields_.back());
  }

  const Settings& settings() const { return *settings_; }

 private:
  static void destroy(vb_keeper* self) {
    delete static_cast<GuardedCall*>(reinterpret_cast<vb_fallback*>(self));
  }

  bool is_partial() const { return !is_bad_.empty(); }
  bool has_result_rows() const {
    return fields_.back().role == Role::result && fields_.back().row_axis != VB_ANY;
  }

  /// Inputs are saved too, since PyTorch and CuPy can write to one before that is noticed.
  void prepare(bool keeps_intents) {
    const auto is_updated = [](const GuardedField& field) { return field.role == Role::updated; };
    // An input may be another name for an array that is updated in place.
    const bool saves_inputs =
        !keeps_intents || std::any_of(fields_.begin(), fields_.end(), is_updated);
    for (std::size_t number = 0; number < array_count_; ++number) {
      GuardedField& field = fields_[number];
      const bool is_needed =
          field.role == Role::output ? !settings_->routine_fills_out : saves_inputs;
      if (is_needed) field.saved = saved_copy(field.array, team_);
    }
    for (GuardedField& field : fields_) {
      field.is_marked = field.role == Role::output && !keeps_intents;
      if (field.is_marked) mark_unwritten(field.array, team_);
    }
  }

  void run(vb_model& model, const vb_call& call) {
    const call::ObservedCall observed(call, [&](const vb_argument& result) {
      const std::optional<vb_array> numbers = call::numbers_in(result);
      if (!numbers) return;
      GuardedField& field = fields_.back();
      field.modelled = saved_copy(*numbers, team_);
      field.array = field.modelled.array;
    });
    call::check(record::run(&model, &observed.call));
  }

  void keep_good_rows(std::int64_t all_rows, std::vector<std::uint8_t> is_bad) {
    if (all_rows == VB_ANY) return;
    for (std::int64_t row = 0; row < all_rows; ++row) {
      if (is_bad.empty() || is_bad[row] != 0) bad_list_.push_back(row);
    }
    row_count = static_cast<std::int64_t>(bad_list_.size());
    rows = bad_list_.data();
    if (row_count == all_rows) return;
    is_bad_ = std::move(is_bad);
    for (GuardedField& field : fields_) {
      if (field.is_written() && field.row_axis != VB_ANY && !field.modelled)
        field.modelled = saved_copy(field.array, team_);
    }
  }

  void restore_all() {
    for (GuardedField& field : fields_) {
      if (field.saved) restore(field.array, std::exchange(field.saved, {}).array, team_);
    }
  }

  void require_same_arrays(const vb_call& call, const call::Arguments& arguments,
                           const std::optional<vb_array>& returned) const {
    const auto is_like = [](const vb_array& a, const vb_array& b) {
      return core::same_dtype(a.dtype, b.dtype) && core::same_shape(a, b);
    };
    bool are_alike = arguments.array_count() == array_count_;
    for (std::size_t number = 0; are_alike && number < array_count_; ++number)
      are_alike = is_like(*arguments.array(number).array, fields_[number].array);
    if (!are_alike) {
      throw core::Refusal(call.name +
                          std::string(": the routine resized its arguments, so the good "
                                      "rows cannot be put back. Resize them outside it."));
    }
    if (has_result_rows() &&
        !(returned && returned->readonly == 0 && is_like(*returned, fields_.back().array))) {
      throw core::Refusal(call.name +
                          std::string(", result: expected the routine to return a writable "
                                      "array of the model's type and shape, for the good "
                                      "rows. Return one, or use an out argument."));
    }
  }

  void merge(const vb_array& array, const GuardedField& field) const {
    if (field.modelled && field.row_axis != VB_ANY)
      copy_good_rows(array, field.modelled.array, field.row_axis, is_bad_, team_);
  }

  core::Buffer bad_rows_of(const vb_array& array, const GuardedField& field) const {
    return field.row_axis != VB_ANY ? gathered_rows(array, field.row_axis, bad_list_)
                                    : core::snapshot_on_host(array);
  }

  /// Runs `action` on the call as it is to be recorded.
  template <class Action>
  void with_bad_rows(vb_call call, const Action& action) const {
    call.name = settings_->recorded_as.c_str();
    const call::Arguments arguments(call);
    std::optional<Substitution> substitution;
    if (is_partial()) {
      substitution.emplace(arguments, [&](std::size_t number) {
        return bad_rows_of(*arguments.array(number).array, fields_[number]);
      });
    }
    action(call);
  }

  void record_result(const vb_call& call, vb_argument result,
                     const std::optional<vb_array>& returned) {
    core::Buffer part;
    if (returned && is_partial() && has_result_rows()) {
      part = bad_rows_of(*returned, fields_.back());
      result = {VB_ARRAY_ARGUMENT, &part.array};
    }
    const core::Kept pending = std::move(record_);
    with_bad_rows(call, [&](const vb_call& recorded) {
      record::after(pending.get(), recorded, result, nullptr);
    });
  }

  std::shared_ptr<const Settings> settings_;
  Team team_;
  std::vector<GuardedField> fields_;
  std::size_t array_count_ = 0;
  std::vector<std::uint8_t> is_bad_;  // for each row, if only some are
  std::vector<std::int64_t> bad_list_;
  core::Kept record_;
};

void require_few_fallbacks(const Counts& counts, const Settings& settings, const char* name) {
  const core::MaskedTraps masked;
  const bool has_rows = counts.rows != 0;
  const auto part = static_cast<double>(has_rows ? counts.failed_rows : counts.failures);
  const auto whole = static_cast<double>(has_rows ? counts.rows : counts.calls);
  if (static_cast<double>(counts.calls) < settings.limited_from ||
      part / whole <= settings.fallback_limit)
    return;
  throw std::runtime_error(
      counts_text(name, VB_GUARD, counts) + ", and the limit is " +
      core::number_text(100 * settings.fallback_limit) +
      "%. Mend the model, or raise the limit. The last cause was: " + counts.last_failure);
}

}  // namespace

vb_fallback* guard_before(Trial& trial, const vb_call& call) {
  trial.require_kind(VB_GUARD);
  const TrialScope scope(call);
  auto guarded = std::make_unique<GuardedCall>(trial, call);
  return guarded->run_model(trial, call) ? guarded.release() : nullptr;
}

void guard_after(Trial& trial, vb_fallback& fallback, const vb_call& call,
                 const vb_argument& result) {
  const TrialScope scope(call);
  auto& guarded = static_cast<GuardedCall&>(fallback);
  guarded.finish(call, result);
  require_few_fallbacks(trial.counts(), guarded.settings(), call.name);
}

}  // namespace viewbridge::emulator
