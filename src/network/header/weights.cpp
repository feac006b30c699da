#include "network/header/weights.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace viewbridge::network::header {
namespace {

constexpr Index line_bytes = 64;
constexpr Index most_repeated_elements = 4096;
constexpr Index most_weight_bytes = (Index{1} << 31) - 1;

Index rounded_up(Index number, Index unit) { return (number + unit - 1) / unit * unit; }

}  // namespace

Index Weights::extend(Index size, Index alignment) {
  const Index first = rounded_up(static_cast<Index>(bytes_.size()), alignment);
  require(first + size <= most_weight_bytes,
          "expected under 2 GiB of weights for a kernel, got more. Call it as a Model.");
  bytes_.resize(first + size);
  return first;
}

Index Weights::add_constant(const Node& constant) {
  const Index count = count_of(constant.shape);
  const Index itemsize = size_of(constant.type);
  const auto key = std::make_tuple(constant.data, Index{0}, false);
  if (const auto found = shared_.find(key); found != shared_.end()) return found->second;
  const Index first = extend(count * itemsize, count > 8 ? line_bytes : itemsize);
  std::copy_n(constant.data->begin(), count * itemsize, bytes_.begin() + first);
  if (count > most_repeated_elements) shared_[key] = first / itemsize;
  return first / itemsize;
}

Index Weights::add_matrix(const Node& constant, Index depth, Index width, bool is_transposed) {
  const auto key = std::make_tuple(constant.data, width, is_transposed);
  if (const auto found = shared_.find(key); found != shared_.end()) return found->second;
  const Index itemsize = size_of(constant.type);
  const Index stride = rounded_up(width, line_bytes / itemsize);
  const Index first = extend((depth * stride + 1) * itemsize, line_bytes);
  with_type(constant.type, [&](auto zero) {
    using Real = decltype(zero);
    const Real* const from = constant.values<Real>();
    Real* const to = reinterpret_cast<Real*>(bytes_.data() + first);
    for (Index k = 0; k < depth; ++k) {
      for (Index n = 0; n < width; ++n) {
        to[k * stride + n] = from[is_transposed ? n * depth + k : k * width + n];
      }
    }
    to[depth * stride] =
        std::all_of(from, from + depth * width, [](Real weight) { return std::isfinite(weight); });
  });
  return shared_[key] = first / itemsize;
}

Index Weights::add_table(const Offsets& offsets) {
  constexpr Index itemsize = sizeof(Offsets::value_type);
  const auto [entry, is_new] = tables_.emplace(offsets, 0);
  if (is_new) {
    const Index first = extend(static_cast<Index>(offsets.size()) * itemsize, itemsize);
    std::memcpy(bytes_.data() + first, offsets.data(), offsets.size() * itemsize);
    entry->second = first / itemsize;
  }
  return entry->second;
}

}  // namespace viewbridge::network::header
