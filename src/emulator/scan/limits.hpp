#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "array/space.hpp"
#include "device/buffer.hpp"

namespace viewbridge::emulator {

/// The lowest and the highest value of a field, or of each element of a row in row-major order.
/// Infinity is never within them.
class Limits {
 public:
  explicit Limits(std::vector<double> pairs, bool allows_nan = false);

  std::int64_t count() const { return static_cast<std::int64_t>(pairs_.size() / 2); }
  bool allows_nan() const { return allows_nan_; }
  const double* pairs() const { return pairs_.data(); }
  /// A copy in CUDA memory, which is made once.
  const double* pairs_on(std::int32_t device) const;
  /// "150 to 350", for that element of a row.
  std::string text(std::int64_t element) const;

 private:
  std::vector<double> pairs_;
  bool allows_nan_;
  mutable std::map<std::int32_t, core::Buffer> copies_;  // under the library's lock
};

}  // namespace viewbridge::emulator
