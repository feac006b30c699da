// Follows the live allocations. It takes no lock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tools/collectors/collector.hpp"

namespace viewbridge::tools {

inline constexpr SlotSet allocation_slots = set_of(Slot::allocate_data, Slot::deallocate_data);

struct Usage {
  std::uint64_t allocations = 0;
  std::uint64_t high_water = 0;
  std::uint64_t live_allocations = 0;
  std::uint64_t live_bytes = 0;
};

class Ledger {
 public:
  /// Takes an allocation or a release. One of memory from before our time changes nothing.
  void enter(const Event& event) {
    Address address(event.text(0), event.number(2));
    if (const auto known = live_.find(address); known != live_.end()) {
      for (Usage* usage : known->second.usages) {
        --usage->live_allocations;
        usage->live_bytes -= known->second.bytes;
      }
      live_.erase(known);
    }
    if (event.slot() != Slot::allocate_data) return;

    std::pair<std::string, std::string> key(event.text(0), event.text(1));
    if (labels.size() >= most_names && labels.count(key) == 0) key.second = other_names;
    const Live block{event.number(3), {&spaces[key.first], &labels[key]}};
    for (Usage* usage : block.usages) {
      ++usage->allocations;
      ++usage->live_allocations;
      usage->live_bytes += block.bytes;
      usage->high_water = std::max(usage->high_water, usage->live_bytes);
    }
    live_.emplace(std::move(address), block);
  }

  std::map<std::string, Usage> spaces;
  std::map<std::pair<std::string, std::string>, Usage> labels;

 private:
  using Address = std::pair<std::string, std::uint64_t>;
  struct Live {
    std::uint64_t bytes;
    std::array<Usage*, 2> usages;
  };

  std::map<Address, Live> live_;
};

}  // namespace viewbridge::tools
