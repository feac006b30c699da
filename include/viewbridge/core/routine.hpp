// Runs a C++ routine on the arguments of a call, with their own types.
#pragma once

#include <viewbridge/abi.h>

#include <type_traits>
#include <viewbridge/core/model.hpp>

namespace viewbridge {
class Function;
template <class Routine>
class Recorded;
}  // namespace viewbridge

namespace viewbridge::detail {

/// Whether it takes `in`, `out` and `named` itself.
template <class T>
inline constexpr bool takes_marks = is_one_of<T, Model, Function>;
template <class Routine>
inline constexpr bool takes_marks<Recorded<Routine>> = true;

template <class T>
auto& unwrapped(T& argument) {
  if constexpr (has_intent<std::remove_const_t<T>>) {
    return argument.view;
  } else if constexpr (is_named<std::remove_const_t<T>>) {
    return unwrapped(argument.value);
  } else {
    return argument;
  }
}

template <class Routine, class... Arguments>
auto run_routine(Routine& routine, Arguments&... arguments) {
  if constexpr (takes_marks<std::remove_const_t<Routine>>) {
    return routine(arguments...);
  } else {
    return routine(unwrapped(arguments)...);
  }
}

/// Runs `action` on the ABI's form of a routine's result, which is nothing for a type that has
/// none.
template <class Result, class Action>
void with_result([[maybe_unused]] const Result& result, const Action& action) {
  if constexpr (is_describable<Result> || kind_of<Result>() != VB_ANY || is_text<Result>) {
    action(Argument<Result>(result, CallSite{"", false}).get());
  } else {
    action(vb_argument{VB_NONE_ARGUMENT, nullptr});
  }
}

}  // namespace viewbridge::detail
