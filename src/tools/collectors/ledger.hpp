// Follows the live allocations. It takes no lock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "tools/collectors/collector.hpp"
#include "tools/collectors/json.hpp"

namespace viewbridge::tools {

inline constexpr SlotSet allocation_slots = set_of(Slot::allocate_data, Slot::deallocate_data);

struct Usage {
  void publish(std::int64_t now) const {
    row.set(now, allocations, high_water, live_allocations, live_bytes);
  }

  LiveRow row;
  std::uint64_t allocations = 0;
  std::uint64_t high_water = 0;
  std::uint64_t live_allocations = 0;
  std::uint64_t live_bytes = 0;
};

class Ledger {
 public:
  explicit Ledger(LiveTables* tables = nullptr) : tables_(tables) {}

  /// Takes an allocation or a release. One of memory from before our time changes nothing.
  void enter(const Event& event) {
    const std::int64_t now = tables_ != nullptr ? nanoseconds_now() : 0;
    Address address(event.text(0), event.number(2));
    if (const auto known = live_.find(address); known != live_.end()) {
      for (Usage* usage : known->second.usages) {
        --usage->live_allocations;
        usage->live_bytes -= known->second.bytes;
        usage->publish(now);
      }
      live_.erase(known);
    }
    if (event.slot() != Slot::allocate_data) return;

    std::pair<std::string, std::string> key(event.text(0), event.text(1));
    if (labels.size() >= most_names && labels.count(key) == 0) key.second = other_names;
    const Live block{event.number(3), {&spaces[key.first], &labels[key]}};
    if (tables_ != nullptr) add_rows(key.first, key.second, block);
    for (Usage* usage : block.usages) {
      ++usage->allocations;
      ++usage->live_allocations;
      usage->live_bytes += block.bytes;
      usage->high_water = std::max(usage->high_water, usage->live_bytes);
      usage->publish(now);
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

  void add_rows(const std::string& space, const std::string& label, const Live& block) const {
    const auto [of_space, of_label] = block.usages;
    if (of_space->allocations == 0) {
      of_space->row = tables_->add("spaces", json::object({{"space", json::quote(space)}}));
    }
    if (of_label->allocations == 0) {
      of_label->row = tables_->add(
          "labels", json::object({{"space", json::quote(space)}, {"label", json::quote(label)}}));
    }
  }

  LiveTables* tables_;
  std::map<Address, Live> live_;
};

}  // namespace viewbridge::tools
