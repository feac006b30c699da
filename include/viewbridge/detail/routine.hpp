// Runs a C++ routine on the arguments of a `Function` call, and shows those arguments to the core.
#pragma once

#include <viewbridge/abi.h>

#include <string>
#include <type_traits>
#include <viewbridge/function.hpp>

namespace viewbridge {
template <class Routine>
class Recorded;
}  // namespace viewbridge

namespace viewbridge::detail {

template <class T>
inline constexpr bool is_recorded = false;
template <class Routine>
inline constexpr bool is_recorded<Recorded<Routine>> = true;

/// Without `in`, `out` and `named`.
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
  if constexpr (is_recorded<std::remove_const_t<Routine>>) {
    return routine(arguments...);
  } else {
    return routine(unwrapped(arguments)...);
  }
}

/// Empty for a type that Python has no form of. The caller holds the GIL.
template <class Result>
Object result_object([[maybe_unused]] const Result& result) {
  if constexpr (is_describable<Result>) {
    return export_view(result, nullptr);
  } else if constexpr (kind_of<Result>() != VB_ANY || is_text<Result>) {
    return checked(new_reference(result), "viewbridge");
  } else {
    return {};
  }
}

/// Makes the `vb_call` for some arguments.
class Description {
 public:
  Description(const std::string& name, PyObject* callable, bool only_looks)
      : name_(name.c_str()), site_{callable, nullptr, only_looks} {}

  /// Runs `action` on it, under the GIL.
  template <class Action, class... Arguments>
  void with_call(const Action& action, const Arguments&... arguments) const {
    const Gil gil;
    api();
    erase(action, Argument<Arguments>(arguments, site_).get()...);
  }

  template <class Action, class ExecutionSpace, class... Arguments,
            std::enable_if_t<Kokkos::is_execution_space<ExecutionSpace>::value, int> = 0>
  void with_call(const Action& action, const ExecutionSpace& execution_space,
                 const Arguments&... arguments) const {
    const vb_instance instance = describe_instance(execution_space);
    Description on_instance = *this;
    on_instance.site_.instance = &instance;
    on_instance.with_call(action, arguments...);
  }

 private:
  template <class Action, class... Erased>
  void erase(const Action& action, Erased... erased) const {
    const vb_argument arguments[] = {erased..., vb_argument{}};  // an array cannot be empty
    action(vb_call{sizeof(vb_call), sizeof...(erased), arguments, name_, site_.callable, runtime(),
                   site_.instance, 0});
  }

  const char* name_;
  CallSite site_;
};

}  // namespace viewbridge::detail
