#pragma once

#include <cfenv>

namespace viewbridge::python {

/// NumPy divides by zero on purpose, which would kill a program that traps that.
class WithoutTraps {
 public:
  WithoutTraps() : has_traps_(fegetexcept() > 0) {
    if (has_traps_) feholdexcept(&saved_);
  }
  ~WithoutTraps() {
    if (has_traps_) fesetenv(&saved_);
  }
  WithoutTraps(const WithoutTraps&) = delete;
  WithoutTraps& operator=(const WithoutTraps&) = delete;

 private:
  bool has_traps_;
  std::fenv_t saved_;
};

}  // namespace viewbridge::python
