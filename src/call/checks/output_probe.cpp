#include "call/checks/output_probe.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "array/array.hpp"
#include "device/copies/cast.hpp"
#include "device/copies/copy.hpp"

namespace viewbridge::call {
namespace {

/// As a float or a double, a NaN that no arithmetic makes.
constexpr std::uint64_t poison_bits = 0x7FFADE5B7FFADE5B;

core::Allocation on_host(const vb_array& array) {
  core::Allocation copy =
      core::allocate(core::compacted(array), core::host_place, "viewbridge::check");
  core::copy(copy.array, array);
  return copy;
}

char* bytes_of(const core::Allocation& compact) { return core::byte_range(compact.array).begin; }

}  // namespace

bool OutputProbe::poison(const vb_array& array) {
  const std::size_t precision = core::precision_of(array.dtype);
  // A model may well compute any one integer of 32 bits.
  if (precision < sizeof(float) && array.dtype.itemsize < sizeof(std::uint64_t)) return false;
  set(array, on_host(array), precision != 0 ? precision : sizeof(poison_bits), poison_bits, 0);
  return true;
}

bool OutputProbe::negate_zeros(const vb_array& array) {
  const std::size_t size = core::precision_of(array.dtype);
  if (size == 0 || core::bytes_in(array) == size) return false;
  core::Allocation before = on_host(array);
  const char* bytes = bytes_of(before);
  if (std::any_of(bytes, bytes + core::bytes_in(array), [](char byte) { return byte != 0; })) {
    return false;
  }
  // One positive zero is left, to show a function that writes negative ones everywhere.
  set(array, std::move(before), size, std::uint64_t{1} << ((8 * size) - 1), 1);
  return true;
}

void OutputProbe::set(const vb_array& array, core::Allocation before, std::size_t size,
                      std::uint64_t mark, std::size_t spared) {
  marked_bytes_ = core::bytes_in(array) - (spared * size);
  const core::Allocation marked = on_host(before.array);
  char* bytes = bytes_of(marked);
  for (std::size_t at = 0; at < marked_bytes_; at += size) std::memcpy(bytes + at, &mark, size);
  core::copy(array, marked.array);
  array_ = array;
  before_ = std::move(before);
  size_ = size;
  mark_ = mark;
}

bool OutputProbe::remove() {
  const core::Allocation before = std::exchange(before_, {});
  const core::Allocation after = on_host(array_);
  char* now = bytes_of(after);
  const char* old = bytes_of(before);
  std::size_t left = 0;
  for (std::size_t at = 0; at < marked_bytes_; at += size_) {
    if (std::memcmp(now + at, &mark_, size_) != 0) continue;
    std::memcpy(now + at, old + at, size_);
    left += size_;
  }
  if (left != 0) core::copy(array_, after.array);
  return left != marked_bytes_ || std::memcmp(now, old, core::bytes_in(array_)) != 0;
}

}  // namespace viewbridge::call
