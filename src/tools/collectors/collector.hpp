// The built-in tools.
#pragma once

#include <memory>
#include <string>

#include "tools/clock.hpp"
#include "tools/files/live_tables.hpp"
#include "tools/files/output_file.hpp"
#include "tools/listener.hpp"

namespace viewbridge::tools {

class Collector : public Listener {
 public:
  using Listener::Listener;

  /// A JSON object with a list of rows for each table. Any thread may ask, at any time.
  virtual std::string tables() const { return "{}"; }
  /// Ends what is still open. Events that were already under way may follow.
  virtual void finish() {}
};

// These also keep their numbers in `live`, unless that is null.
std::shared_ptr<Collector> make_timer(std::shared_ptr<LiveTables> live);
std::shared_ptr<Collector> make_memory(std::shared_ptr<LiveTables> live);

std::shared_ptr<Collector> make_trace(std::unique_ptr<OutputFile> file);
/// With no `path`, or one that fails, the loader looks for NVTX.
std::shared_ptr<Collector> make_nvtx(const std::string& path);

/// A program that numbers its labels would otherwise fill the memory.
inline constexpr std::size_t most_names = 10'000;
inline constexpr const char* other_names = "(other)";

inline constexpr SlotSet section_slots = section_uses | set_of(Slot::create_profile_section);

constexpr const char* kind_of(Slot opening) {
  switch (opening) {
    case Slot::begin_parallel_for:
      return "parallel_for";
    case Slot::begin_parallel_reduce:
      return "parallel_reduce";
    case Slot::begin_parallel_scan:
      return "parallel_scan";
    case Slot::begin_fence:
      return "fence";
    case Slot::begin_deep_copy:
      return "deep_copy";
    case Slot::push_region:
      return "region";
    default:
      return "section";
  }
}

}  // namespace viewbridge::tools
