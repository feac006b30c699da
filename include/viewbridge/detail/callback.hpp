// A C++ callable as a Python function, which any thread may call.
#pragma once

#include <Python.h>

#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <viewbridge/detail/api.hpp>
#include <viewbridge/detail/export_view.hpp>
#include <viewbridge/detail/forms.hpp>
#include <viewbridge/detail/kokkos_end.hpp>
#include <viewbridge/detail/new_reference.hpp>
#include <viewbridge/detail/owner.hpp>
#include <viewbridge/detail/parking.hpp>
#include <viewbridge/detail/result.hpp>

namespace viewbridge::detail {

template <class T>
inline constexpr bool is_callback =
    std::is_function_v<std::remove_pointer_t<T>> ||
    (has<CallOperator, T> && !is_python_object<T> && !is_single_array<T>);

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

VIEWBRIDGE_COLD inline void raise_in_python(const std::exception& error) {
  if (const auto* request = dynamic_cast<const ExitRequest*>(&error)) return request->raise_again();
  const bool is_refusal = dynamic_cast<const ConversionError*>(&error) != nullptr;
  const Object package = Object::steal(PyImport_ImportModule("viewbridge"));
  const Object type = Object::steal(
      is_refusal && package ? PyObject_GetAttrString(package.get(), "ConversionError") : nullptr);
  PyErr_Format(type ? type.get() : PyExc_RuntimeError, "%s", error.what());
}

/// A callback may launch kernels on any array of the call, whether or not it was given that one.
VIEWBRIDGE_LOCAL inline void order_around_callback() {
  if (runtime()->asynchronous != 0 && !KokkosEnd::is_lost()) {
    check(api().publish(runtime(), runtime()->default_space), "callback");
  }
}

/// Runs `action` with the GIL free, so that it may wait for MPI, or for a thread that calls Python.
template <class Action>
void run_callback(const Action& action) {
  PyObject* pending = nullptr;
  check(api().callback_before(&pending), "callback");
  const Object calls_under_way = Object::steal(pending);
  order_around_callback();
  std::exception_ptr failure;
  PyThreadState* const thread = PyEval_SaveThread();
  try {
    const HostCode host;
    action();
  } catch (const std::exception&) {
    failure = std::current_exception();
  } catch (...) {
    park_if_ended();
    failure = std::make_exception_ptr(std::runtime_error("callback: it threw no std::exception."));
  }
  ParkIfEnded parking;
  PyEval_RestoreThread(thread);
  parking.disarm();
  order_around_callback();
  if (calls_under_way) check(api().callback_after(pending), "callback");
  if (failure) std::rethrow_exception(failure);
}

template <class Callable,
          class Parameters = decltype(parameters_of(std::declval<const Callable&>()))>
class Callback;

template <class Callable, class... Parameters>
class Callback<Callable, std::tuple<Parameters...>> {
 public:
  /// It holds a copy of `callable`, so Python may keep it. Null with an exception set on failure.
  static PyObject* create(const Callable& callable) {
    if constexpr (std::is_constructible_v<bool, const Callable&>) {
      if (is_null(callable)) return Py_NewRef(Py_None);
    }
    static PyMethodDef definition{"callback", &enter, METH_VARARGS, nullptr};
    return PyCFunction_New(&definition, hold(Held{callable}).get());
  }

 private:
  struct Held {
    Callable callable;
  };

  using Result = std::decay_t<std::invoke_result_t<Callable&, Parameters&...>>;

  /// A lambda without captures converts to bool too, and compilers warn that it is never false.
  static bool is_null([[maybe_unused]] const Callable& callable) {
    if constexpr (std::is_empty_v<Callable>) {
      return false;
    } else {
      return !callable;
    }
  }

  static PyObject* enter(PyObject* capsule, PyObject* arguments) {
    if (PyTuple_GET_SIZE(arguments) != sizeof...(Parameters)) {
      return PyErr_Format(PyExc_TypeError, "callback: expected %zu arguments, got %zd.",
                          sizeof...(Parameters), PyTuple_GET_SIZE(arguments));
    }
    try {
      return call(static_cast<Held*>(PyCapsule_GetPointer(capsule, nullptr))->callable, arguments,
                  std::index_sequence_for<Parameters...>());
    } catch (const std::exception& error) {
      raise_in_python(error);
      return nullptr;
    }
  }

  template <std::size_t... Indices>
  static PyObject* call(Callable& callable, [[maybe_unused]] PyObject* arguments,
                        std::index_sequence<Indices...> /*all*/) {
    [[maybe_unused]] std::tuple<Parameters...> values{
        convert<Parameters>("callback, argument " + std::to_string(Indices + 1),
                            Object::borrow(PyTuple_GET_ITEM(arguments, Indices)), nullptr)...};
    if constexpr (std::is_void_v<Result>) {
      run_callback([&] { callable(std::get<Indices>(values)...); });
      return Py_NewRef(Py_None);
    } else {
      std::optional<Result> result;
      run_callback([&] { result.emplace(callable(std::get<Indices>(values)...)); });
      const Result& value = *result;  // NOLINT(bugprone-unchecked-optional-access): or it threw
      if constexpr (is_describable<Result>) {
        return export_view(value, nullptr).release();
      } else {
        return new_reference(value);
      }
    }
  }
};

}  // namespace viewbridge::detail
