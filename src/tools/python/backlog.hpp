// Keeps events for tools that cannot start yet.
#pragma once

#include <functional>

#include "tools/thread_state.hpp"

namespace viewbridge::tools {

/// Calls `start` at the first event for which `is_ready` holds, or at `finalize`.
/// The listeners that it gives then hear all that they have missed, except tuning.
void keep_backlog(std::function<bool()> is_ready, std::function<Listeners()> start);

}  // namespace viewbridge::tools
