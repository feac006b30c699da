#include "call/graphs/replay_check.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "array/array.hpp"
#include "device/copies/cast.hpp"
#include "device/copies/copy.hpp"

namespace viewbridge::call {
namespace {

/// Atomic sums differ from run to run, and a model of doubles may well compute in single precision.
template <class Real>
bool are_close(const Real* a, const Real* b, std::size_t count) {
  constexpr Real tolerance = 1e-5F;
  Real largest = 0;
  Real error = 0;
  for (std::size_t at = 0; at < count; ++at) {
    if (std::isfinite(a[at]) && std::isfinite(b[at])) {
      largest = std::max(largest, std::abs(a[at]));
      error = std::max(error, std::abs(a[at] - b[at]));
    } else if (a[at] != b[at] && !(std::isnan(a[at]) && std::isnan(b[at]))) {
      return false;
    }
  }
  return error <= tolerance * largest;
}

/// Neighbouring numbers of 16 bits have neighbouring bits.
bool are_close(const std::int16_t* a, const std::int16_t* b, std::size_t count) {
  return std::equal(a, a + count, b, [](int x, int y) { return std::abs(x - y) <= 8; });
}

template <class Number>
bool are_close_as(const vb_array& a, const vb_array& b) {
  return are_close(static_cast<const Number*>(a.data), static_cast<const Number*>(b.data),
                   core::bytes_in(a) / sizeof(Number));
}

bool agree(const vb_array& plain, const vb_array& replayed) {
  const core::Allocation a = core::row_major_on_host(plain);
  const core::Allocation b = core::row_major_on_host(replayed);
  if (std::memcmp(a.array.data, b.array.data, core::bytes_in(plain)) == 0) return true;
  switch (core::precision_of(plain.dtype)) {
    case sizeof(double):
      return are_close_as<double>(a.array, b.array);
    case sizeof(float):
      return are_close_as<float>(a.array, b.array);
    case sizeof(std::int16_t):
      return are_close_as<std::int16_t>(a.array, b.array);
    default:
      return false;
  }
}

}  // namespace

ReplayCheck::ReplayCheck(const std::vector<vb_array>& arrays) {
  for (const vb_array& array : arrays) saved_.push_back({array, core::snapshot_beside(array)});
}

void ReplayCheck::rewind() {
  // All of them first, since two may share elements.
  std::vector<core::Buffer> results;
  for (const Saved& saved : saved_) results.push_back(core::snapshot_beside(saved.array));
  for (std::size_t at = 0; at < saved_.size(); ++at) {
    core::copy(saved_[at].array, saved_[at].copy.array);
    saved_[at].copy = std::move(results[at]);
  }
}

std::optional<std::size_t> ReplayCheck::find_difference() const {
  for (std::size_t at = 0; at < saved_.size(); ++at) {
    if (!agree(saved_[at].array, saved_[at].copy.array)) return at;
  }
  return std::nullopt;
}

}  // namespace viewbridge::call
