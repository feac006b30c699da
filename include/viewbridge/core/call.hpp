// Makes the ABI's form of a call.
#pragma once

#include <viewbridge/abi.h>

#include <type_traits>
#include <viewbridge/core/argument.hpp>
#include <viewbridge/core/plain_parameter.hpp>
#include <viewbridge/core/routine_model.hpp>

namespace viewbridge::detail {

template <class... Arguments>
constexpr bool names_come_last() {
  bool has_names = false;
  for (const bool is_named : {false, detail::is_named<Arguments>...}) {
    if (has_names && !is_named) return false;
    has_names = is_named;
  }
  return true;
}

template <class Action, class... Erased>
void with_erased(const CallSite& site, vb_result* result, const Action& action, Erased... erased) {
  const vb_argument arguments[] = {erased..., vb_argument{}};  // an array cannot be empty
  action(vb_call{sizeof...(erased), arguments, site.name, host_runtime(Late<Action>()),
                 site.instance, result});
}

/// Runs `action` on the call, which lasts until that returns.
template <class Action, class... Arguments>
void with_call(const CallSite& site, vb_result* result, const Action& action,
               const Arguments&... arguments) {
  static_assert(names_come_last<Arguments...>(),
                "viewbridge: named arguments must come after the others");
  with_erased(site, result, action, Argument<Arguments>(arguments, site).get()...);
}

template <class Action, class ExecutionSpace, class... Arguments,
          std::enable_if_t<is_instance<ExecutionSpace>, int> = 0>
void with_call(const CallSite& site, vb_result* result, const Action& action,
               const ExecutionSpace& execution_space, const Arguments&... arguments) {
  const vb_instance instance = describe_instance(Late<ExecutionSpace>(), execution_space);
  CallSite on_instance = site;
  on_instance.instance = &instance;
  with_call(on_instance, result, action, arguments...);
}

}  // namespace viewbridge::detail
