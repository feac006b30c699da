// A C++ callable as a model. A callback is such a model, which a Python function calls.
#pragma once

#include <viewbridge/abi.h>

#include <cxxabi.h>

#include <cstddef>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <viewbridge/core/argument.hpp>
#include <viewbridge/core/keeper.hpp>
#include <viewbridge/core/parameter.hpp>

namespace viewbridge::detail {

// Only for `decltype`. A pointer to a noexcept function converts to these too.
template <class Result, class... Parameters>
auto parameters_of(Result (*)(Parameters...)) -> std::tuple<std::decay_t<Parameters>...>;
template <class Result, class Class, class... Parameters>
auto parameters_of(Result (Class::*)(Parameters...)) -> std::tuple<std::decay_t<Parameters>...>;
template <class Result, class Class, class... Parameters>
auto parameters_of(Result (Class::*)(Parameters...) const)
    -> std::tuple<std::decay_t<Parameters>...>;
template <class Callable>
auto parameters_of(const Callable&) -> decltype(parameters_of(&Callable::operator()));

/// With Python, an overload gives the host its own OpenMP settings back for that time.
template <class Action>
void run_as_host(AnyHost /*host*/, const Action& action) {
  action();
}

template <class Callable,
          class Parameters = decltype(parameters_of(std::declval<const Callable&>()))>
class RoutineModel;

template <class Callable, class... Parameters>
class RoutineModel<Callable, std::tuple<Parameters...>> : public vb_model {
 public:
  /// It holds a copy of `callable`.
  static Kept create(std::string name, const Callable& callable) {
    library<Callable>();
    return Kept(&(new RoutineModel(std::move(name), callable))->keeper);
  }

 private:
  using Result = std::decay_t<std::invoke_result_t<Callable&, Parameters&...>>;
  static constexpr std::size_t count = sizeof...(Parameters);
  static_assert(
      std::is_invocable_v<Callable&, std::conditional_t<is_container<Parameters>, const Parameters&,
                                                        Parameters&>...>,
      "viewbridge: a vector parameter gets a copy; to write an argument, take a span or an "
      "AnyView");

  RoutineModel(std::string title, const Callable& callable)
      : vb_model{}, name_(std::move(title)), callable_(callable) {
    keeper = {1, &destroy, nullptr};
    name = name_.c_str();
    run = &enter;
    parameter_count = count;
    wanted = wanted_;
    runtime = host_runtime(Late<Callable>());
    for (const vb_wanted& one : wanted_) {
      if (one.requirement != nullptr && one.requirement->space == VB_HOST_SPACE)
        needs_host_arrays = 1;
    }
  }

  static void destroy(vb_keeper* self) {
    destroy_as<RoutineModel>(reinterpret_cast<vb_model*>(self));
  }

  static std::int32_t enter(vb_model* self, const vb_call* call) {
    try {
      if (call->argument_count != count) refuse_count(*call);
      return static_cast<RoutineModel*>(self)->invoke(*call,
                                                      std::index_sequence_for<Parameters...>());
    } catch (const std::exception& error) {
      return fail_with(error);
#ifdef __GLIBCXX__
    } catch (const abi::__forced_unwind&) {
      throw;  // the thread is being ended
#endif
    } catch (...) {
      return fail_with(
          std::runtime_error(call->name + std::string(": it threw no std::exception.")));
    }
  }

  [[noreturn]] VIEWBRIDGE_COLD static void refuse_count(const vb_call& call) {
    throw ConversionError(call.name + (": expected " + std::to_string(count)) + " arguments, got " +
                          std::to_string(call.argument_count) + ".");
  }

  template <class T>
  static T parameter(const vb_call& call, std::size_t index) {
    const vb_argument& given = call.arguments[index];
    const bool has_name = given.kind == VB_NAMED_ARGUMENT;
    return in_context(
        [&] { return call.name + (", argument " + std::to_string(index + 1)); },
        [&] {
          return Parameter<T>::from(has_name ? static_cast<vb_named*>(given.value)->value : given);
        });
  }

  template <std::size_t... Indices>
  std::int32_t invoke(const vb_call& call, std::index_sequence<Indices...> /*all*/) {
    return pass(call, parameter<Parameters>(call, Indices)...);
  }

  std::int32_t pass([[maybe_unused]] const vb_call& call, Parameters... values) {
    std::int32_t status = VB_OK;
    run_as_host(Late<Callable>(), [&] {
      if constexpr (std::is_void_v<Result>) {
        callable_(values...);
      } else {
        const Result result = callable_(values...);
        Argument<Result> erased(result, CallSite{call.name, false});
        const vb_argument value = erased.get();
        if (call.result != nullptr) {
          status = call.result->take(call.result, &value);
        } else if (value.kind == VB_ARRAY_ARGUMENT) {
          status = library<Callable>().fill_out(&call, static_cast<const vb_array*>(value.value));
        }
      }
    });
    return status;
  }

  std::string name_;
  Callable callable_;
  vb_wanted wanted_[count + 1] = {Parameter<Parameters>::wanted()..., vb_wanted{}};
};

template <class T, Intent Given>
class Argument<T, Given, Form::routine> {
 public:
  Argument(const T& callable, const CallSite& /*site*/) {
    using Callable = std::decay_t<T>;
    // A lambda without captures converts to bool too, and compilers warn that it is never false.
    if constexpr (std::is_constructible_v<bool, const T&> && !std::is_empty_v<T> &&
                  !std::is_function_v<T>) {
      if (!callable) return;
    }
    model_ = RoutineModel<Callable>::create("callback", callable);
  }

  vb_argument get() { return {model_ ? VB_CALLBACK_ARGUMENT : VB_NONE_ARGUMENT, model_.get()}; }

 private:
  Kept model_;
};

}  // namespace viewbridge::detail
