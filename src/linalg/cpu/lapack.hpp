// Calls a LAPACK that someone else has loaded. Its integers have 32 bits.
#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "linalg/cpu/lapack_users.hpp"
#include "linalg/matrices.hpp"

namespace viewbridge::linalg::cpu {

/// Gives a routine such as "dgetrf", or throws. The bindings set this.
inline void* (*find_routine)(const std::string& name) = nullptr;

/// One routine, ready to be called without the caller's lock.
class Routine {
 public:
  explicit Routine(void* address) : address_(address) {}

  /// Fortran takes every argument by address. Integers and letters may be given as values.
  /// The length of each text follows the rest. No routine here has more than four.
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    std::tuple values{narrowed(arguments)...};
    std::apply(
        [this](auto&... value) {
          using Length = std::size_t;
          reinterpret_cast<void (*)(Address<Arguments>..., Length, Length, Length, Length)>(
              address_)(address_of(value)..., 1, 1, 1, 1);
        },
        values);
  }

 private:
  template <class>
  using Address = const void*;

  template <class T>
  static auto narrowed(T value) {
    if constexpr (std::is_same_v<T, Index>) {
      return static_cast<int>(value);
    } else {
      return value;
    }
  }

  template <class T>
  static const void* address_of(T& value) {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      return value;
    } else {
      return &value;
    }
  }

  void* address_;
};

/// A routine in its four types. The complex ones may have another name.
class Routines {
 public:
  constexpr explicit Routines(const char* name, const char* complex_name = nullptr) noexcept
      : name_(name), complex_name_(complex_name != nullptr ? complex_name : name) {}

  Routine of(Type type) {
    const auto index = static_cast<std::size_t>(type);
    if (std::exchange(forks_, lapack_forks) != lapack_forks) addresses_ = {};
    if (addresses_[index] == nullptr) {
      addresses_[index] =
          find_routine("sdcz"[index] + std::string(is_complex(type) ? complex_name_ : name_));
      wait_for_lapack_users_at_fork_and_exit();
    }
    return Routine(addresses_[index]);
  }

 private:
  const char* name_;
  const char* complex_name_;
  std::array<void*, 4> addresses_{};
  int forks_ = 0;
};

}  // namespace viewbridge::linalg::cpu
