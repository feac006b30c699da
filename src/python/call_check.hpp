// What VIEWBRIDGE_CHECK=1 does around a call. It compares copies of the arguments on the host, so
// it works for every library, and for whatever kernel wrote.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "python/passed_array.hpp"

namespace viewbridge::python {

/// Set from the environment when the module is imported.
inline bool checks_calls = false;

class CallCheck {
 public:
  explicit CallCheck(std::vector<PassedArray>& arguments) : arguments_(arguments) {}

  /// Takes note of the last argument, before the function gets it.
  void watch_last();
  /// As soon as the function has returned or raised.
  void compare();
  /// Refuses the first mistake, once the results are written and the call holds no argument.
  void report(const std::string& name, nb::handle function, std::size_t shift,
              nb::handle result) const;

 private:
  struct Watch {
    nb::object before;  // of what the function sees
    nb::object token;   // owns an unmanaged View, so that its holders can be counted
    bool is_probed = false;
    bool is_changed = false;
  };

  bool has_writable_alias(const PassedArray& argument) const;
  static void require_written(const PassedArray& argument, const Watch& watch, nb::handle function,
                              std::size_t shift);

  std::vector<PassedArray>& arguments_;
  std::vector<Watch> watches_;
};

void add_call_check(nb::module_& module);

}  // namespace viewbridge::python
