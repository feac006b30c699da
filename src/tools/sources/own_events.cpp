#include "tools/sources/own_events.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "array/space.hpp"
#include "tools/sources/attached.hpp"
#include "tools/sources/entry.hpp"
#include "tools/sources/source.hpp"
#include "tools/sources/standalone.hpp"

namespace viewbridge::tools {
namespace {

using Natives = std::vector<const NativeTool*>;

/// Two copies of Kokkos that loaded one library count as one tool.
Natives native_tools() {
  refresh_attached();
  Natives all = attached_native_tools();
  all.push_back(standalone::tool());
  all.push_back(entry_native_tool());
  Natives distinct;
  for (const NativeTool* tool : all) {
    const auto is_same = [tool](const NativeTool* other) { return tool->is_same_as(*other); };
    if (tool != nullptr && tool->slots() != 0 &&
        std::none_of(distinct.begin(), distinct.end(), is_same)) {
      distinct.push_back(tool);
    }
  }
  return distinct;
}

template <Slot S, class... Arguments>
void emit_to(const Natives& natives, const Arguments&... arguments) {
  for (const NativeTool* tool : natives) tool->call<S>(arguments...);
  hub::deliver(Event(S, arguments...));
}

template <Slot S, class... Arguments>
void emit(const Arguments&... arguments) {
  if (is_anyone_listening()) emit_to<S>(native_tools(), arguments...);
}

void fence_for(Slot slot, const Natives& natives, void (*fence)()) {
  const auto wants_it = [slot](const NativeTool* tool) {
    return has(tool->slots(), slot) && tool->wants_fences();
  };
  if (has(hub::fenced(), slot) || std::any_of(natives.begin(), natives.end(), wants_it)) {
    fence_unheard(fence);
  }
}

SpaceHandle handle_of(std::int32_t space) {
  std::string_view name = core::space_info(space).name;
  name.remove_suffix(std::string_view("Space").size());
  SpaceHandle handle{};
  name.copy(handle.name, sizeof(handle.name) - 1);
  return handle;
}

/// Of the regions that this thread has open, the innermost ones that native tools have seen.
thread_local std::uint64_t native_depth = 0;

using NativeSection = std::vector<std::pair<const NativeTool*, std::uint32_t>>;

std::map<std::uint32_t, NativeSection>& sections() {
  static auto* const kept = new std::map<std::uint32_t, NativeSection>;
  return *kept;
}

}  // namespace

[[gnu::flatten]] bool is_anyone_listening() {
  return hub::heard() != 0 || has_attached_tool() || standalone::is_active();
}

bool is_profile_library_loaded() {
  standalone::tool();
  return is_anyone_listening();
}

void push_region(const char* name, void (*fence)()) {
  if (!is_anyone_listening()) return;
  const Natives natives = native_tools();
  fence_for(Slot::push_region, natives, fence);
  if (!natives.empty()) ++native_depth;
  emit_to<Slot::push_region>(natives, name);
}

void pop_region(void (*fence)()) {
  const bool is_known = native_depth > 0;
  if (is_known) --native_depth;
  if (!is_anyone_listening()) return;
  const Natives natives = is_known ? native_tools() : Natives();
  fence_for(Slot::pop_region, natives, fence);
  emit_to<Slot::pop_region>(natives);
}

void mark_event(const char* name) { emit<Slot::profile_event>(name); }

void declare_metadata(const char* key, const char* value) {
  emit<Slot::declare_metadata>(key, value);
}

std::uint32_t create_section(const char* name) {
  NativeSection section;
  for (const NativeTool* tool : native_tools()) {
    std::uint32_t& id = section.emplace_back(tool, 0).second;
    tool->call<Slot::create_profile_section>(name, &id);
  }
  const std::uint32_t id = hub::create_section(&sections(), name, std::nullopt);
  sections()[id] = std::move(section);
  return id;
}

bool use_section(Slot slot, std::uint32_t id) {
  const auto found = sections().find(id);
  if (found == sections().end()) return false;
  const NativeSection section = found->second;
  if (slot == Slot::destroy_profile_section) sections().erase(found);
  const Natives running = native_tools();
  for (const auto& [tool, index] : section) {
    auto* callback = reinterpret_cast<void (*)(std::uint32_t)>(tool->at(position_of(slot)));
    if (callback != nullptr && std::count(running.begin(), running.end(), tool) != 0) {
      callback(index);
    }
  }
  hub::use_section(&sections(), slot, id);
  return true;
}

void note_allocation(const Block& block, std::uint64_t bytes) {
  emit<Slot::allocate_data>(handle_of(block.space), block.label, block.data, bytes);
}

void note_release(const Block& block, std::uint64_t bytes) {
  emit<Slot::deallocate_data>(handle_of(block.space), block.label, block.data, bytes);
}

void begin_copy(const Block& to, const Block& from, std::uint64_t bytes) {
  emit<Slot::begin_deep_copy>(handle_of(to.space), to.label, to.data, handle_of(from.space),
                              from.label, from.data, bytes);
}

void end_copy() { emit<Slot::end_deep_copy>(); }

FenceEvent::FenceEvent(const char* name) {
  if (!is_anyone_listening() || this_thread().is_fencing_for_tools) return;
  for (const NativeTool* tool : native_tools()) {
    std::uint64_t& id = native_ends_.emplace_back(tool->get<Slot::end_fence>(), 0).second;
    tool->call<Slot::begin_fence>(name, 0U, &id);
  }
  id_ = ++this_thread().last_id;
  hub::begin(this_thread(), Event(Slot::begin_fence, name, 0), id_);
}

FenceEvent::~FenceEvent() {
  if (id_ != 0) hub::end(this_thread(), Slot::end_fence, id_);
  for (const auto& [callback, id] : native_ends_) {
    if (callback != nullptr) callback(id);
  }
}

}  // namespace viewbridge::tools
