// Records a C++ routine as if it were a `Function`, which gives training pairs.
#pragma once

#include <cstdio>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/detail/routine.hpp>
#include <viewbridge/detail/switch.hpp>
#include <viewbridge/viewbridge.hpp>

namespace viewbridge {

/// Takes the arguments of a `Function` call, and passes them on without `in`, `out` and `named`.
/// The routine runs without the GIL. Unless VIEWBRIDGE_RECORD names a file, Python is not touched.
template <class Routine>
class Recorded {
 public:
  Recorded(std::string name, Routine routine)
      : name_(std::move(name)), routine_(std::move(routine)) {}

  template <class... Arguments>
  auto operator()(Arguments&&... arguments) const {
    const Object pending = is_on_ ? begin(arguments...) : Object();
    const auto run = [&] {
      try {
        return detail::run_routine(routine_, arguments...);
      } catch (const std::exception& error) {
        if (pending) end(pending, nullptr, error.what(), arguments...);
        throw;
      }
    };
    if constexpr (std::is_void_v<decltype(run())>) {
      run();
      if (pending) end(pending, nullptr, nullptr, arguments...);
    } else {
      auto result = run();
      if (pending) {
        const Gil gil;
        end(pending, detail::result_object(result).get(), nullptr, arguments...);
      }
      return result;
    }
  }

 private:
  template <class... Arguments>
  Object begin(const Arguments&... arguments) const {
    if (Py_IsInitialized() == 0) {
      static const int once = std::fprintf(stderr,
                                           "viewbridge: %s is not recorded while Python is not "
                                           "running. Make a viewbridge::Session first.\n",
                                           name_.c_str());
      static_cast<void>(once);
      return {};
    }
    PyObject* pending = nullptr;
    const auto save = [&](const vb_call& call) {
      detail::check(detail::api().record_before(&call, &pending), call.name);
    };
    detail::Description(name_, Py_None, true).with_call(save, arguments...);
    return Object::steal(pending);
  }

  template <class... Arguments>
  void end(const Object& pending, PyObject* result, const char* error,
           const Arguments&... arguments) const {
    const auto save = [&](const vb_call& call) {
      detail::check(detail::api().record_after(pending.get(), &call, result, error), call.name);
    };
    detail::Description(name_, Py_None, true).with_call(save, arguments...);
  }

  std::string name_;
  mutable Routine routine_;  // as in std::function
  bool is_on_ = !detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty();
};

}  // namespace viewbridge
