// Uses a Python model, with the C++ routine that it replaces to fall back on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/detail/model.hpp>
#include <viewbridge/viewbridge.hpp>

namespace viewbridge {

/// Calls the model. If that raises, or gives NaN or infinity, the writable arrays get their old
/// values back and the routine makes the call.
template <class Routine>
class Guard {
 public:
  Guard(Function model, Routine routine)
      : model_(std::move(model), "a guarded model failed, so the C++ routine makes that call"),
        routine_(std::move(routine)) {}

  /// Takes the arguments of a `Function` call. The result has the type of the routine's.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) {
    using Result = decltype(detail::run_routine(routine_, arguments...));
    if constexpr (std::is_void_v<Result>) {
      const auto run = [](const vb_call& call) {
        detail::check(detail::api().call(&call, nullptr), call.name);
        return Object();
      };
      if (!succeeds(run, arguments...)) detail::run_routine(routine_, arguments...);
    } else {
      std::optional<Result> result;
      const auto run = [&result](const vb_call& call) {
        PyObject* returned = nullptr;
        detail::check(detail::api().call(&call, &returned), call.name);
        result = detail::convert_result<Result>(call, Object::steal(returned));
        return detail::result_object(*result);
      };
      return succeeds(run, arguments...) && result ? Result(std::move(*result))
                                                   : detail::run_routine(routine_, arguments...);
    }
  }

  std::int64_t calls() const { return detail::read_locked(model_.calls); }
  std::int64_t fallbacks() const { return detail::read_locked(model_.failures); }
  /// The reason for the latest of them.
  std::string last_failure() const { return detail::read_locked(model_.last_failure); }

 private:
  template <class Run, class... Arguments>
  bool succeeds(const Run& run, const Arguments&... arguments) {
    bool succeeded = false;
    const auto guarded = [&](const vb_call& call) {
      const vb_api& core = detail::api();
      ++model_.calls;
      PyObject* pending = nullptr;
      detail::check(core.guard_before(&call, &pending), call.name);
      const Object saved = Object::steal(pending);
      succeeded = model_.attempt(
          [&] { detail::check(core.guard_after(pending, run(call).get(), 0), call.name); });
      if (!succeeded) detail::check(core.guard_after(pending, nullptr, 1), call.name);
    };
    model_.description(false).with_call(guarded, arguments...);
    return succeeded;
  }

  detail::Model model_;
  Routine routine_;
};

}  // namespace viewbridge
