// Delivers each event to every listener, and gives each its own indices back.
//
// Every function works from any thread, and holds no lock while a listener runs.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "tools/listener.hpp"
#include "tools/thread_state.hpp"

namespace viewbridge::tools::hub {

/// Adds a listener, or notes that its slots or its wish for fences have changed.
void listen(const std::shared_ptr<Listener>& listener);
void remove(const Listener& listener);
std::shared_ptr<const Listeners> listeners();

/// `observer` is called after each such change.
void watch(void (*observer)());

SlotSet heard();
/// The slots that someone hears who wants fences.
SlotSet fenced();

void deliver(const Event& event);
/// For start-up and `finalize`. Each of those makes the other possible again.
void deliver_once(const Event& event);
/// Notes that one of those has fired. Any other slot fires each time.
bool is_first_time(Listener& listener, Slot slot);

/// `id` is what the launcher will give to `end`.
void begin(ThreadState& thread, const Event& event, std::uint64_t id);
void end(ThreadState& thread, Slot slot, std::uint64_t id);

/// Gives the index by which `origin` will name the section. That is `id`, if there is one.
std::uint32_t create_section(const void* origin, const char* name, std::optional<std::uint32_t> id);
void use_section(const void* origin, Slot slot, std::uint32_t id);

/// Calls one listener. No exception may unwind through Kokkos.
bool notify(Listener& listener, const Event& event, Token& token);

}  // namespace viewbridge::tools::hub
