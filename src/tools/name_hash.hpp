#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace viewbridge::tools {

/// `Bits` bits from a name's length and its two ends, for a cache that compares the rest.
template <unsigned Bits>
std::size_t quick_hash(std::string_view name, std::uint64_t seed = 0) {
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  if (name.size() >= sizeof(first)) {
    std::memcpy(&first, name.data(), sizeof(first));
    std::memcpy(&last, &name[name.size() - sizeof(last)], sizeof(last));
  } else {
    for (const char letter : name) first = (first << 8U) | static_cast<unsigned char>(letter);
  }
  const std::uint64_t mixed = ((first + name.size() + seed) * golden_ratio) ^ last;
  return ((mixed ^ (mixed >> 32U)) * golden_ratio) >> (64 - Bits);
}

}  // namespace viewbridge::tools
