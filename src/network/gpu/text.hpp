#pragma once

#include <string>
#include <type_traits>

namespace viewbridge::network::gpu {

/// Joins texts and integers, whatever the locale.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string joined;
  const auto add = [&](const auto& part) {
    if constexpr (std::is_integral_v<std::decay_t<decltype(part)>>) {
      joined += std::to_string(part);
    } else {
      joined += part;
    }
  };
  (add(parts), ...);
  return joined;
}

}  // namespace viewbridge::network::gpu
