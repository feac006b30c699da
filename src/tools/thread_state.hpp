#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "tools/listener.hpp"

namespace viewbridge::tools {

using Listeners = std::vector<std::shared_ptr<Listener>>;

/// One listener's part in a kernel or fence that has begun.
struct OpenSpan {
  Slot end;
  bool is_first;  // of its span
  std::uint64_t id;
  Listener* listener;  // null in the one entry of a span that is hidden
  Token token;
};

/// With this, delivering an event takes no lock.
struct ThreadState {
  /// Small, and reused once the thread has ended.
  std::uint32_t number = 0;
  std::uint64_t version = 0;
  /// The current listeners last. Earlier lists stay while a delivery or a span may point into them.
  std::vector<std::shared_ptr<const Listeners>> lists;
  int deliveries = 0;
  std::vector<OpenSpan> spans;
  std::uint64_t last_id = 0;
  bool is_fencing_for_tools = false;
};

/// Also works while the process exits.
ThreadState& this_thread();

}  // namespace viewbridge::tools
