// Runs a model beside the routine that it is to replace.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>
#include <viewbridge/core/fallback.hpp>
#include <viewbridge/core/routine.hpp>
#include <viewbridge/core/trial.hpp>

namespace viewbridge {
namespace detail {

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
/// simulation gets exactly what the routine alone would give, also when the model fails. The
/// model's `out` arguments hold nothing, and it has to write every element. Copies share their
/// settings and figures.
template <class Routine>
class Shadow {
 public:
  /// The routine is any callable, a `Recorded` or a second model.
  Shadow(Model model, Routine routine)
      : trial_(std::move(model), VB_SHADOW), routine_(std::move(routine)) {}

  /// Also keeps figures for each index of this axis, such as the level. -1 is the last axis.
  Shadow& along(int axis) { return set(VB_ALONG, "", axis); }
  /// Lets the RMS error of each field be this share of the field's own scale. With no tolerance,
  /// each element has to be within 1e-5 of that scale, and an integer has to be exact.
  Shadow& tolerance(double share) { return set(VB_TOLERANCE, "", share); }
  /// The same for one field, in place of the tolerance of all fields.
  Shadow& tolerance(const std::string& field, double share) {
    return set(VB_TOLERANCE, field, share);
  }
  /// Lets each element of one field be off by `absolute + relative * abs(true value)`. Set it
  /// before the first call.
  Shadow& element_tolerance(const std::string& field, double absolute, double relative = 0) {
    return set(VB_ELEMENT_TOLERANCE, field, absolute, relative);
  }

  /// Takes the arguments of a `Model` call, and returns the routine's result.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) {
    using Result = decltype(detail::run_routine(routine_, arguments...));
    const detail::FallbackScope every_row(nullptr);  // under a guard too, since all are compared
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

  /// This rank's counts and errors so far. `over_ranks` merges those of all ranks.
  Figures figures() const { return trial_.figures(); }
  /// All calls.
  std::int64_t calls() const { return trial_.counts().calls(); }
  /// The calls in which the model raised, returned what does not fit, or left an element unwritten.
  std::int64_t failures() const { return trial_.counts().failures(); }
  /// The cause of the latest of them.
  std::string last_failure() const { return trial_.counts().last_failure(); }
  /// One entry for each writable array, and one for the result.
  std::vector<FieldError> errors() const { return figures().errors(); }
  /// Those as a table, with the verdict.
  std::string report() const { return figures().report(); }

 private:
  Shadow& set(vb_setting setting, const std::string& field, double first, double second = 0) {
    trial_.set(setting, field, first, second);
    return *this;
  }

  template <class... Arguments>
  detail::Kept run_model(vb_result* request, Arguments&... arguments) {
    detail::Kept pending;
    const auto run = [&](const vb_call& call) {
      detail::check(trial_.library().shadow_before(trial_.state(), &call, pending.receive()));
    };
    detail::with_call(trial_.site(true), request, run, detail::keep_writable(arguments)...);
    return pending;
  }

  template <class... Arguments>
  void compare(const detail::Kept& pending, vb_argument result, Arguments&... arguments) {
    const auto run = [&](const vb_call& call) {
      detail::check(trial_.library().shadow_after(trial_.state(), pending.get(), &call, &result));
    };
    if (pending)
      detail::with_call(trial_.site(true), nullptr, run, detail::keep_writable(arguments)...);
  }

  detail::Trial trial_;
  Routine routine_;
};

}  // namespace viewbridge
