// The floating-point modes that the bits depend on.
#pragma once

#include <cfenv>
#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace viewbridge::network::cpu {

/// While it lives, this thread rounds to nearest, keeps denormals and traps nothing. Afterwards the
/// modes and the exception flags are as they were.
class StandardFloatMode {
 public:
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;

#ifdef __x86_64__
  // <cfenv> would also save the x87 unit, which takes longer than a small model.
  StandardFloatMode() : saved_(_mm_getcsr()) {
    if ((saved_ & ~flags) != standard) _mm_setcsr(standard);
  }
  ~StandardFloatMode() {
    if (_mm_getcsr() != saved_) _mm_setcsr(saved_);
  }

 private:
  static constexpr std::uint32_t flags = 0x3F;
  static constexpr std::uint32_t standard = 0x1F80;
  std::uint32_t saved_;
#else
  StandardFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace viewbridge::network::cpu
