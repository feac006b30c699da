#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "array/space.hpp"
#include "device/memory/buffer.hpp"

namespace viewbridge::emulator {

/// The lowest and the highest value of a field, or of each element of a row in row-major order.
/// Infinity is never within them.
class Limits {
 public:
  explicit Limits(std::vector<double> pairs, bool allows_nan = false);

  std::int64_t count() const { return static_cast<std::int64_t>(pairs_.size() / 2); }
  bool allows_nan() const { return allows_nan_; }
  const double* pairs() const { return pairs_.data(); }
  /// A copy in a GPU's memory, which is made once.
  const double* pairs_on(const core::Place& gpu) const;
  /// "150 to 350", for that element of a row.
  std::string text(std::int64_t element) const;

 private:
  std::vector<double> pairs_;
  bool allows_nan_;
  // By space and device, under the library's lock.
  mutable std::map<std::pair<std::int32_t, std::int32_t>, core::Buffer> copies_;
};

}  // namespace viewbridge::emulator
