// The floating-point modes that the bits depend on.
#pragma once

#include <cfenv>
#include <cstdint>

namespace viewbridge::detail {

/// While it lives, this thread rounds to nearest, keeps denormals and traps nothing. Afterwards the
/// modes and the exception flags are as they were.
class StandardFloatMode {
 public:
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;

#ifdef __x86_64__
  // <cfenv> would also save the x87 unit, which takes longer than a small model.
  StandardFloatMode() : saved_(read()) {
    if ((saved_ & ~flags) != standard) write(standard);
  }
  ~StandardFloatMode() {
    if (read() != saved_) write(saved_);
  }

 private:
  // Unlike the intrinsics, these keep the loads and stores around them in their place.
  static std::uint32_t read() {
    std::uint32_t state = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(state) : : "memory");
    return state;
  }
  static void write(std::uint32_t state) {
    __asm__ volatile("ldmxcsr %0" : : "m"(state) : "memory");
  }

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

}  // namespace viewbridge::detail
