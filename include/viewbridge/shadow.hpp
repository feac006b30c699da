// Runs a Python model beside the C++ routine that it is to replace.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>
#include <viewbridge/detail/model.hpp>
#include <viewbridge/viewbridge.hpp>

namespace viewbridge {

/// The model's error in one field, over all calls. It is infinite once only one side had NaN.
struct FieldError {
  std::string name;
  std::int64_t count = 0;  // of the elements that were compared
  double max_error = 0;
  double rms_error = 0;
  double rms_value = 0;  // of the routine's finite values
};

namespace detail {

inline void add_difference(void* errors, const vb_difference* difference) {
  auto& fields = *static_cast<std::vector<FieldError>*>(errors);
  std::size_t index = 0;
  while (index < fields.size() && fields[index].name != difference->name) ++index;
  if (index == fields.size()) fields.push_back({difference->name});
  if (difference->count == 0) return;
  FieldError& field = fields[index];
  const auto earlier = static_cast<double>(field.count);
  field.count += difference->count;
  const auto merge = [&](double& rms, double squares) {
    rms = std::sqrt(((rms * rms * earlier) + squares) / static_cast<double>(field.count));
  };
  merge(field.rms_error, difference->squared_error);
  merge(field.rms_value, difference->squared_value);
  field.max_error = std::fmax(field.max_error, difference->max_error);
}

inline std::string error_table(const Model& model, const std::vector<FieldError>& fields) {
  std::string text = model.name() + ": " + std::to_string(model.calls) + " calls, " +
                     std::to_string(model.failures) + " failed\n" +
                     "   max error   rms error   rms value  field\n";
  for (const FieldError& field : fields) {
    char numbers[64];
    std::snprintf(numbers, sizeof(numbers), "%12.3e%12.3e%12.3e  ", field.max_error,
                  field.rms_error, field.rms_value);
    text += numbers + field.name + '\n';
  }
  return text;
}

}  // namespace detail

/// Calls the model on copies of the arrays, and then the routine on the arrays themselves. The
/// simulation gets exactly what the routine alone would give, also when the model fails.
template <class Routine>
class Shadow {
 public:
  Shadow(Function model, Routine routine)
      : model_(std::move(model), "a shadowed model failed, and that call is not compared"),
        routine_(std::move(routine)) {}

  /// Takes the arguments of a `Function` call, and returns the routine's result.
  template <class... Arguments>
  auto operator()(Arguments&&... arguments) {
    using Result = decltype(detail::run_routine(routine_, arguments...));
    const Object pending = run_model(!std::is_void_v<Result>, arguments...);
    if constexpr (std::is_void_v<Result>) {
      detail::run_routine(routine_, arguments...);
      if (pending) compare(pending, nullptr, arguments...);
    } else {
      auto result = detail::run_routine(routine_, arguments...);
      if (pending) {
        const Gil gil;
        compare(pending, detail::result_object(result).get(), arguments...);
      }
      return result;
    }
  }

  std::int64_t calls() const { return detail::read_locked(model_.calls); }
  /// The calls in which the model raised, or returned something that does not fit.
  std::int64_t failures() const { return detail::read_locked(model_.failures); }
  std::string last_failure() const { return detail::read_locked(model_.last_failure); }
  /// One for each writable array, and "result".
  std::vector<FieldError> errors() const { return detail::read_locked(errors_); }
  /// Those as a table.
  std::string report() const { return detail::error_table(detail::read_locked(model_), errors()); }

 private:
  template <class... Arguments>
  Object run_model(bool wants_result, const Arguments&... arguments) {
    PyObject* pending = nullptr;
    const auto run = [&](const vb_call& call) {
      ++model_.calls;
      model_.attempt([&] {
        detail::check(detail::api().shadow_before(&call, wants_result, &pending), call.name);
      });
    };
    model_.description(true).with_call(run, arguments...);
    return Object::steal(pending);
  }

  template <class... Arguments>
  void compare(const Object& pending, PyObject* result, const Arguments&... arguments) {
    const auto run = [&](const vb_call& call) {
      model_.attempt([&] {
        detail::check(detail::api().shadow_after(pending.get(), &call, result,
                                                 &detail::add_difference, &errors_),
                      call.name);
      });
    };
    model_.description(true).with_call(run, arguments...);
  }

  detail::Model model_;
  Routine routine_;
  std::vector<FieldError> errors_;
};

}  // namespace viewbridge
