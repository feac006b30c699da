// Uses a model, with the routine that it replaces to fall back on.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <viewbridge/core/routine.hpp>
#include <viewbridge/core/trial.hpp>

namespace viewbridge {

/// Calls the model. If that fails, or gives NaN or infinity, the arrays get their old values back
/// and the routine makes the call.
template <class Routine>
class Guard {
 public:
  Guard(Model model, Routine routine)
      : trial_(std::move(model), "a guarded model failed, so the C++ routine makes that call"),
        routine_(std::move(routine)) {}

  /// Takes the arguments of a `Model` call. The result has the type of the routine's.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) {
    detail::Taker<decltype(detail::run_routine(routine_, arguments...))> taker(trial_.name());
    bool has_succeeded = false;
    const auto run = [&](const vb_call& call) {
      detail::check(trial_.library().guard(trial_.state(), &call, &has_succeeded));
    };
    detail::with_call(trial_.site(false), taker.request(), run, arguments...);
    if (has_succeeded) return taker.get();
    return detail::run_routine(routine_, arguments...);
  }

  std::int64_t calls() const { return trial_.tally().calls; }
  std::int64_t fallbacks() const { return trial_.tally().failures; }
  /// The reason for the latest of them.
  std::string last_failure() const { return trial_.tally().last_failure; }

 private:
  detail::Trial trial_;
  Routine routine_;
};

}  // namespace viewbridge
