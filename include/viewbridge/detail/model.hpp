#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>
#include <viewbridge/core/routine.hpp>

namespace viewbridge::detail {

/// A Python function whose failures are counted, and do not reach the simulation. The GIL guards
/// the counts.
class Model {
 public:
  /// `consequence` ends the warning for the first failure.
  Model(Function function, const char* consequence)
      : function_(std::move(function)), consequence_(consequence) {}

  const std::string& name() const { return function_.name_; }
  Description description(bool only_looks) const {
    return {name(), function_.callable_.get(), only_looks};
  }

  /// Whether `action` succeeded. The caller holds the GIL.
  template <class Action>
  bool attempt(const Action& action) {
    try {
      action();
      return true;
    } catch (const PythonError& error) {
      if (error.type() == "KeyboardInterrupt") throw;
      count_failure(error.what());
    } catch (const ConversionError& error) {
      count_failure(error.what());
    }
    return false;
  }

  std::int64_t calls = 0;
  std::int64_t failures = 0;
  std::string last_failure;

 private:
  VIEWBRIDGE_COLD void count_failure(const char* reason) {
    last_failure = reason;
    if (failures++ != 0) return;
    std::fprintf(stderr, "viewbridge: %s. Later failures are only counted. %s\n", consequence_,
                 reason);
  }

  Function function_;
  const char* consequence_;
};

/// A copy that is made under the GIL, while Python is there to have one.
template <class T>
T read_locked(const T& value) {
  if (Py_IsInitialized() == 0) return value;
  const Gil gil;
  return value;
}

}  // namespace viewbridge::detail
