#pragma once

#include <string>
#include <type_traits>
#include <viewbridge/detail/api.hpp>
#include <viewbridge/detail/argument.hpp>
#include <viewbridge/detail/instance.hpp>
#include <viewbridge/detail/lookup.hpp>
#include <viewbridge/detail/result.hpp>
#include <viewbridge/gil.hpp>
#include <viewbridge/object.hpp>

namespace viewbridge {
namespace detail {
class Model;
}  // namespace detail

/// A Python callable that takes Views, numbers, strings, lists, dicts and callables, from any
/// thread.
///
/// Work that Kokkos queued before a call is visible to Python, and Python's work to the kernels
/// queued after it. An execution space as first argument narrows that to one instance.
class Function {
 public:
  /// Imports `module` and looks up `attribute`, which may contain dots.
  Function(const std::string& module, const std::string& attribute)
      : name_(module + "." + attribute) {
    const Gil gil;
    detail::api();
    callable_ = detail::find_callable(
        name_, detail::checked(PyImport_ImportModule(module.c_str()), name_.c_str()), attribute);
  }

  /// Looks up a method, or any callable attribute, and keeps `object` alive.
  Function(const Object& object, const std::string& attribute) {
    const Gil gil;
    detail::api();
    name_ = (object ? Py_TYPE(object.get())->tp_name : "viewbridge::Function") + ("." + attribute);
    callable_ = detail::find_callable(name_, object, attribute);
  }

  /// Adds a reference of its own.
  explicit Function(PyObject* callable) {
    const Gil gil;
    detail::api();
    detail::require_callable("viewbridge::Function", callable);
    callable_ = Object::borrow(callable);
    name_ = detail::name_of(callable);
  }

  /// Returned arrays fill the `out` arguments, in order. Any other result is dropped.
  template <class... Arguments>
  void operator()(const Arguments&... arguments) const {
    call<void>(arguments...);
  }

  /// Converts the result to a number, a std::string, a View or an Object.
  template <class Result, class... Arguments>
  Result call(const Arguments&... arguments) const {
    return call_on<Result>(nullptr, arguments...);
  }

  template <class Result, class ExecutionSpace, class... Arguments,
            std::enable_if_t<Kokkos::is_execution_space<ExecutionSpace>::value, int> = 0>
  Result call(const ExecutionSpace& execution_space, const Arguments&... arguments) const {
    const vb_instance instance = detail::describe_instance(execution_space);
    return call_on<Result>(&instance, arguments...);
  }

 private:
  friend class detail::Model;

  template <class... Arguments>
  static constexpr bool names_come_last() {
    bool has_names = false;
    for (const bool is_named : {false, detail::is_named<Arguments>...}) {
      if (has_names && !is_named) return false;
      has_names = is_named;
    }
    return true;
  }

  template <class Result, class... Arguments>
  Result call_on(const vb_instance* instance, const Arguments&... arguments) const {
    static_assert(names_come_last<Arguments...>(),
                  "viewbridge: named arguments must come after the others");
    const Gil gil;
    [[maybe_unused]] const detail::CallSite site{callable_.get(), instance};
    return invoke<Result>(instance, detail::Argument<Arguments>(arguments, site).get()...);
  }

  template <class Result, class... Erased>
  Result invoke(const vb_instance* instance, Erased... erased) const {
    const vb_argument arguments[] = {erased..., vb_argument{}};  // an array cannot be empty
    const vb_call call{
        sizeof(vb_call), sizeof...(erased), arguments, name_.c_str(),
        callable_.get(), detail::runtime(), instance,  std::is_same_v<Result, Object> ? 1 : 0};
    if constexpr (std::is_void_v<Result>) {
      detail::check(detail::api().call(&call, nullptr), call.name);
    } else {
      PyObject* result = nullptr;
      detail::check(detail::api().call(&call, &result), call.name);
      return detail::convert_result<Result>(call, Object::steal(result));
    }
  }

  std::string name_;
  Object callable_;
};

}  // namespace viewbridge
