// High-water marks, leaks, and the bytes that are copied between spaces.
#include <mutex>
#include <vector>

#include "tools/collectors/collector.hpp"
#include "tools/collectors/json.hpp"
#include "tools/collectors/ledger.hpp"
#include "tools/fork_safe_mutex.hpp"

namespace viewbridge::tools {
namespace {

using json::quote;
using std::to_string;

class Memory final : public Collector {
 public:
  explicit Memory(std::shared_ptr<LiveTables> live)
      : Collector(allocation_slots | set_of(Slot::begin_deep_copy), false),
        live_(std::move(live)),
        ledger_(live_.get()) {}

  bool on(const Event& event, Token& /*token*/) override {
    const std::lock_guard lock(mutex_);
    if (event.slot() == Slot::begin_deep_copy) {
      if (std::string_view(event.text(4)) == "Scalar") return true;  // a fill, which moves nothing
      count_copy(event.text(3), event.text(0), event.number(6));
    } else {
      ledger_.enter(event);
    }
    return true;
  }

  std::string tables() const override {
    const std::lock_guard lock(mutex_);
    return json::object(
        {{"spaces", spaces()}, {"labels", labels()}, {"leaks", leaks()}, {"copies", copies()}});
  }

 private:
  struct Traffic {
    std::uint64_t copies = 0;
    std::uint64_t bytes = 0;
    LiveRow row;
  };

  void count_copy(const char* source, const char* destination, std::uint64_t bytes) {
    Traffic& traffic = copies_[{source, destination}];
    if (traffic.copies++ == 0 && live_ != nullptr) {
      traffic.row = live_->add(
          "copies", json::object({{"source", quote(source)}, {"destination", quote(destination)}}));
    }
    traffic.bytes += bytes;
    if (traffic.row.is_kept()) traffic.row.set(nanoseconds_now(), traffic.copies, traffic.bytes);
  }

  std::string spaces() const {
    std::vector<std::string> rows;
    for (const auto& [space, usage] : ledger_.spaces) {
      rows.push_back(json::object({{"space", quote(space)},
                                   {"allocations", to_string(usage.allocations)},
                                   {"high_water_bytes", to_string(usage.high_water)}}));
    }
    return json::list(rows);
  }

  std::string labels() const {
    std::vector<std::string> rows;
    for (const auto& [key, usage] : ledger_.labels) {
      rows.push_back(json::object({{"space", quote(key.first)},
                                   {"label", quote(key.second)},
                                   {"allocations", to_string(usage.allocations)},
                                   {"high_water_bytes", to_string(usage.high_water)}}));
    }
    return json::list(rows);
  }

  std::string leaks() const {
    std::vector<std::string> rows;
    for (const auto& [key, usage] : ledger_.labels) {
      // Kokkos frees its own scratch memory only after it has stopped its tools.
      if (usage.live_allocations == 0 || key.second.rfind("Kokkos::", 0) == 0) continue;
      rows.push_back(json::object({{"space", quote(key.first)},
                                   {"label", quote(key.second)},
                                   {"allocations", to_string(usage.live_allocations)},
                                   {"bytes", to_string(usage.live_bytes)}}));
    }
    return json::list(rows);
  }

  std::string copies() const {
    std::vector<std::string> rows;
    for (const auto& [key, traffic] : copies_) {
      rows.push_back(json::object({{"source", quote(key.first)},
                                   {"destination", quote(key.second)},
                                   {"copies", to_string(traffic.copies)},
                                   {"bytes", to_string(traffic.bytes)}}));
    }
    return json::list(rows);
  }

  mutable ForkSafeMutex mutex_;
  std::shared_ptr<LiveTables> live_;
  Ledger ledger_;
  std::map<std::pair<std::string, std::string>, Traffic> copies_;
};

}  // namespace

std::shared_ptr<Collector> make_memory(std::shared_ptr<LiveTables> live) {
  return std::make_shared<Memory>(std::move(live));
}

}  // namespace viewbridge::tools
