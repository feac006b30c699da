// Runs a model beside the routine that it is to replace.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>
#include <viewbridge/core/routine.hpp>
#include <viewbridge/core/trial.hpp>

namespace viewbridge {
namespace detail {

inline std::string error_table(const std::string& name, const Tally& tally) {
  std::string text = name + ": " + std::to_string(tally.calls) + " calls, " +
                     std::to_string(tally.failures) + " failed\n" +
                     "   max error   rms error   rms value  field\n";
  for (const FieldError& field : tally.fields) {
    char numbers[64];
    std::snprintf(numbers, sizeof(numbers), "%12.3e%12.3e%12.3e  ", field.max_error,
                  field.rms_error, field.rms_value);
    text += numbers + field.name + '\n';
  }
  return text;
}

/// The loosest form in which a model's result can be compared with a routine's `Result`.
template <class Result>
vb_wanted comparable_with() {
  if (is_describable<Result>) return {VB_ARRAY_ARGUMENT, {}, nullptr};
  if (kind_of<Result>() == VB_ANY) return {VB_NONE_ARGUMENT, {}, nullptr};
  const bool is_complex = kind_of<Result>() == VB_COMPLEX;
  return {VB_SCALAR_ARGUMENT, is_complex ? vb_dtype{VB_COMPLEX, 16} : dtype_of<double>(), nullptr};
}

}  // namespace detail

/// Calls the model on copies of the arrays, and then the routine on the arrays themselves. The
/// simulation gets exactly what the routine alone would give, also when the model fails.
template <class Routine>
class Shadow {
 public:
  Shadow(Model model, Routine routine)
      : trial_(std::move(model), "a shadowed model failed, and that call is not compared"),
        routine_(std::move(routine)) {}

  /// Takes the arguments of a `Model` call, and returns the routine's result.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) {
    using Result = decltype(detail::run_routine(routine_, arguments...));
    if constexpr (std::is_void_v<Result>) {
      const detail::Kept pending = run_model(nullptr, arguments...);
      detail::run_routine(routine_, arguments...);
      compare(pending, {VB_NONE_ARGUMENT, nullptr}, arguments...);
    } else {
      vb_result request{detail::comparable_with<Result>(), nullptr};  // the library takes it
      const detail::Kept pending = run_model(&request, arguments...);
      auto result = detail::run_routine(routine_, arguments...);
      detail::with_result(result,
                          [&](vb_argument value) { compare(pending, value, arguments...); });
      return result;
    }
  }

  std::int64_t calls() const { return trial_.tally().calls; }
  /// The calls in which the model raised, or returned something that does not fit.
  std::int64_t failures() const { return trial_.tally().failures; }
  std::string last_failure() const { return trial_.tally().last_failure; }
  /// One for each writable array, and "result".
  std::vector<FieldError> errors() const { return trial_.tally().fields; }
  /// Those as a table.
  std::string report() const { return detail::error_table(trial_.name(), trial_.tally()); }

 private:
  template <class... Arguments>
  detail::Kept run_model(vb_result* request, const Arguments&... arguments) {
    detail::Kept pending;
    const auto run = [&](const vb_call& call) {
      detail::check(trial_.library().shadow_before(trial_.state(), &call, pending.receive()));
    };
    detail::with_call(trial_.site(true), request, run, arguments...);
    return pending;
  }

  template <class... Arguments>
  void compare(const detail::Kept& pending, vb_argument result, const Arguments&... arguments) {
    const auto run = [&](const vb_call& call) {
      detail::check(trial_.library().shadow_after(trial_.state(), pending.get(), &call, &result));
    };
    if (pending) detail::with_call(trial_.site(true), nullptr, run, arguments...);
  }

  detail::Trial trial_;
  Routine routine_;
};

}  // namespace viewbridge
