#include "device/order/ordering_mode.hpp"

#include <atomic>

namespace viewbridge::core {
namespace {

std::atomic<OrderingMode> mode_in_force = OrderingMode::events;

}  // namespace

OrderingMode ordering_mode() { return mode_in_force; }

void set_ordering_mode(OrderingMode mode) { mode_in_force = mode; }

}  // namespace viewbridge::core
