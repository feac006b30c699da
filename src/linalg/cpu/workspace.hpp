// LAPACK's work arrays, whose sizes a first call asks for.
#pragma once

#include <array>
#include <climits>
#include <cmath>
#include <cstring>

#include "array/errors.hpp"
#include "linalg/engine.hpp"

namespace viewbridge::linalg::cpu {

class Workspace {
 public:
  explicit Workspace(Type type) : type_(type) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// After the query, in which `size` is -1 and `data` gets the answer. That may have
  /// overflowed, and `least` is what the routine can do with.
  void allocate_as_asked(Engine& engine, Index least = 0) {
    float single = 0;
    int integer = 0;
    std::memcpy(&single, answer_.data(), sizeof(single));
    std::memcpy(&integer, answer_.data(), sizeof(integer));
    // A float may have rounded the size down.
    const double rounded_up =
        std::ceil(static_cast<double>(single) * (1 + (2 * epsilon_of(type_))));
    const double asked = type_ == Type::int32 ? integer
                         : is_single(type_)   ? rounded_up
                                              : answer_[0];
    const auto needed = static_cast<double>(least);
    allocate(engine, least != 0 && (asked < needed || asked > INT_MAX) ? needed : asked);
  }

  void allocate(Engine& engine, double elements) {
    if (elements < 0 || elements > INT_MAX) {
      throw core::Refusal("this matrix needs a larger workspace than LAPACK can count. Split it.");
    }
    size = std::max<Index>(static_cast<Index>(elements), 1);
    data = allocate_matrices(engine, type_, 1, size, 1).data;
  }

  void* data = &answer_;
  Index size = -1;

 private:
  std::array<double, 2> answer_{};
  Type type_;
};

}  // namespace viewbridge::linalg::cpu
