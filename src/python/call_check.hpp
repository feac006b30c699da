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
  ~CallCheck();
  CallCheck(const CallCheck&) = delete;
  CallCheck& operator=(const CallCheck&) = delete;

  /// Takes note of the last argument, before the function gets it.
  void watch_last();
  /// The last argument is that entry of a list or dict.
  void watch_entry(nb::handle container, nb::handle entry);
  /// As soon as the function has returned or raised.
  void compare();
  /// Refuses the first mistake, once the results are written and the call holds no argument.
  void report(const std::string& name, nb::handle function, std::size_t shift,
              nb::handle result) const;

 private:
  struct Watch {
    nb::object before;     // of what the function sees
    nb::object token;      // owns an unmanaged View, so that its holders can be counted
    nb::object container;  // until the comparison
    nb::handle entry;
    bool is_rebound = false;
    bool is_probed = false;
    bool is_changed = false;
  };

  bool has_writable_alias(const PassedArray& argument) const;
  static void require_written(const PassedArray& argument, const Watch& watch, nb::handle function,
                              std::size_t shift);

  std::vector<PassedArray>& arguments_;
  std::vector<Watch> watches_;
  bool has_compared_ = false;
};

void add_call_check(nb::module_& module);

}  // namespace viewbridge::python
