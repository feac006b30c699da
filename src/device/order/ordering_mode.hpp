#pragma once

#include <cstdint>

namespace viewbridge::core {

/// The tests run each scenario with fences, as other back ends do, and show that it fails with
/// no ordering at all.
enum class OrderingMode : std::uint8_t { events, fences, none };

OrderingMode ordering_mode();
void set_ordering_mode(OrderingMode mode);

}  // namespace viewbridge::core
