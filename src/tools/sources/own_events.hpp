// Events that come from Python and from viewbridge itself. Each goes to the listeners, and once to
// each native tool. The caller holds the GIL.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "tools/slots.hpp"

namespace viewbridge::tools {

/// Cheap enough to ask on every call.
bool is_anyone_listening();

/// The same, but loads a library that is only named so far.
bool is_profile_library_loaded();

/// `fence` waits for all work in the process, for the tools that want that at a region's edges.
void push_region(const char* name, void (*fence)());
/// A pop without a push is kept from native tools, which would crash.
void pop_region(void (*fence)());

void mark_event(const char* name);
void declare_metadata(const char* key, const char* value);

std::uint32_t create_section(const char* name);
/// False for an index that `create_section` did not give, or that is destroyed.
bool use_section(Slot slot, std::uint32_t id);

/// Memory as an event describes it.
struct Block {
  std::int32_t space;
  const char* label;
  const void* data;
};

void note_allocation(const Block& block, std::uint64_t bytes);
void note_release(const Block& block, std::uint64_t bytes);
void begin_copy(const Block& to, const Block& from, std::uint64_t bytes);
void end_copy();

/// A fence event that lasts for a scope.
class FenceEvent {
 public:
  explicit FenceEvent(const char* name);
  ~FenceEvent();
  FenceEvent(const FenceEvent&) = delete;
  FenceEvent& operator=(const FenceEvent&) = delete;

 private:
  std::uint64_t id_ = 0;
  std::vector<std::pair<void (*)(std::uint64_t), std::uint64_t>> native_ends_;
};

}  // namespace viewbridge::tools
