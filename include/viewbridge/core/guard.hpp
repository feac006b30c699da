// Uses a model, with the routine that it replaces to fall back on.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/core/fallback.hpp>
#include <viewbridge/core/routine.hpp>
#include <viewbridge/core/trial.hpp>
#include <viewbridge/process/switch.hpp>

namespace viewbridge {

/// Calls the model. If that fails, leaves an `out` element unwritten, gives NaN or infinity, or
/// meets a value out of bounds, the arrays get their old values back and the routine makes the
/// call. The first fallback is printed with its cause, and the counts are printed at the end.
/// Copies share their settings and counts.
template <class Routine>
class Guard {
 public:
  /// The routine is any callable, a `Recorded` or a second model.
  Guard(Model model, Routine routine)
      : trial_(std::move(model), VB_GUARD), routine_(std::move(routine)) {}

  /// Says that the rows along this axis are independent, where -1 is the last axis. Only the bad
  /// rows then take the routine's values, so the result does not depend on how ranks share the
  /// rows.
  Guard& by_row(int axis) { return set(VB_BY_ROW, "", axis); }
  /// A value outside these bounds, or NaN, causes a fallback. `field` is an argument's keyword, key
  /// or label, its position as in "argument2", or "result". An input or a number is checked as it
  /// goes in, an output as it comes out, and an array that is updated in place both times.
  Guard& bounds(const std::string& field, double low, double high) {
    return set(VB_BOUNDS, field, low, high);
  }
  /// Bounds the inputs by a file from `python -m viewbridge range`. This needs no Python.
  Guard& training_range(const std::string& path) { return set(VB_TRAINING_RANGE, path); }
  /// From call `from_call` on, a fallback throws std::runtime_error if more than this share of all
  /// calls, or by row of all rows, has fallen back. The routine has made that call by then.
  Guard& limit_fallbacks(double share, std::int64_t from_call = 10) {
    return set(VB_FALLBACK_LIMIT, "", share, static_cast<double>(from_call));
  }
  /// With VIEWBRIDGE_RECORD set, saves the rows that fall back, with the routine's values, as calls
  /// of a function with this name.
  Guard& record_fallbacks(const std::string& name) { return set(VB_RECORD_FALLBACKS, name); }
  /// Promises that the routine, like the model, writes every element of its `out` arguments in the
  /// rows that need it, and reads none. The guard then saves the copy of their old values.
  Guard& routine_fills_out() { return set(VB_ROUTINE_FILLS_OUT, ""); }

  /// Takes the arguments of a `Model` call. The result has the type of the routine's.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) {
    using Result = decltype(detail::run_routine(routine_, arguments...));
    detail::Taker<Result> taker(trial_.name());
    vb_fallback* fallback = nullptr;
    const auto run = [&](const vb_call& call) {
      detail::check(trial_.library().guard_before(trial_.state(), &call, &fallback));
    };
    detail::with_call(trial_.site(false), taker.request(), run,
                      detail::keep_writable(arguments)...);
    if (fallback == nullptr) return taker.get();

    const detail::Kept owner(&fallback->keeper);
    const detail::FallbackScope scope(is_routine_recorded_ ? nullptr : fallback);
    if constexpr (std::is_void_v<Result>) {
      detail::run_routine(routine_, arguments...);
      finish(fallback, {VB_NONE_ARGUMENT, nullptr}, arguments...);
    } else {
      Result result = detail::run_routine(routine_, arguments...);
      detail::with_result(result,
                          [&](vb_argument value) { finish(fallback, value, arguments...); });
      return result;
    }
  }

  /// This rank's counts so far. `over_ranks` merges those of all ranks.
  Figures figures() const { return trial_.figures(); }
  /// All calls.
  std::int64_t calls() const { return trial_.counts().calls(); }
  /// The calls that needed the routine, for any number of rows.
  std::int64_t fallbacks() const { return trial_.counts().failures(); }
  /// The cause of the latest of them.
  std::string last_failure() const { return trial_.counts().last_failure(); }

 private:
  Guard& set(vb_setting setting, const std::string& name, double first = 0, double second = 0) {
    trial_.set(setting, name, first, second);
    return *this;
  }

  template <class... Arguments>
  void finish(vb_fallback* fallback, vb_argument result, Arguments&... arguments) {
    const auto run = [&](const vb_call& call) {
      detail::check(trial_.library().guard_after(trial_.state(), fallback, &call, &result));
    };
    const bool may_write = fallback->row_count != VB_ANY;
    detail::with_call(trial_.site(!may_write), nullptr, run, detail::keep_writable(arguments)...);
  }

  detail::Trial trial_;
  Routine routine_;
  bool is_routine_recorded_ = std::is_same_v<Routine, Model> &&
                              !detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty();
};

}  // namespace viewbridge
