// Kokkos's table of tool callbacks. Every version from 3.4 on has this layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "tools/tuning.hpp"

namespace viewbridge::tools {

struct SpaceHandle {
  char name[64];
};

struct ToolSettings {
  bool requires_global_fencing;
  bool padding[255];
};

struct ProgrammingInterface {
  void (*fence)(std::uint32_t device);
  void (*padding[31])();
};

using Text = const char*;
using Address = const void*;
using std::size_t;
using std::uint32_t;
using std::uint64_t;

// A row has the slot's name, its position, its symbol after "kokkosp_", its parameters, and their
// names again as arguments.
#define VIEWBRIDGE_SPAN_SLOTS(ROW, kind, position)                                      \
  ROW(begin_##kind, position, begin_##kind, (Text name, uint32_t device, uint64_t* id), \
      (name, device, id))                                                               \
  ROW(end_##kind, (position) + 1, end_##kind, (uint64_t id), (id))
#define VIEWBRIDGE_TOOL_SLOTS(ROW)                                                               \
  ROW(init, 0, init_library,                                                                     \
      (int sequence, uint64_t version, uint32_t count, const size_t* devices),                   \
      (sequence, version, count, devices))                                                       \
  ROW(finalize, 1, finalize_library, (), ())                                                     \
  ROW(parse_args, 2, parse_args, (int count, char** words), (count, words))                      \
  ROW(print_help, 3, print_help, (char* program), (program))                                     \
  VIEWBRIDGE_SPAN_SLOTS(ROW, parallel_for, 4)                                                    \
  VIEWBRIDGE_SPAN_SLOTS(ROW, parallel_reduce, 6)                                                 \
  VIEWBRIDGE_SPAN_SLOTS(ROW, parallel_scan, 8)                                                   \
  ROW(push_region, 10, push_profile_region, (Text name), (name))                                 \
  ROW(pop_region, 11, pop_profile_region, (), ())                                                \
  ROW(allocate_data, 12, allocate_data,                                                          \
      (SpaceHandle space, Text label, Address data, uint64_t size), (space, label, data, size))  \
  ROW(deallocate_data, 13, deallocate_data,                                                      \
      (SpaceHandle space, Text label, Address data, uint64_t size), (space, label, data, size))  \
  ROW(create_profile_section, 14, create_profile_section, (Text name, uint32_t* id), (name, id)) \
  ROW(start_profile_section, 15, start_profile_section, (uint32_t id), (id))                     \
  ROW(stop_profile_section, 16, stop_profile_section, (uint32_t id), (id))                       \
  ROW(destroy_profile_section, 17, destroy_profile_section, (uint32_t id), (id))                 \
  ROW(profile_event, 18, profile_event, (Text name), (name))                                     \
  ROW(begin_deep_copy, 19, begin_deep_copy,                                                      \
      (SpaceHandle to_space, Text to_label, Address to, SpaceHandle from_space, Text from_label, \
       Address from, uint64_t size),                                                             \
      (to_space, to_label, to, from_space, from_label, from, size))                              \
  ROW(end_deep_copy, 20, end_deep_copy, (), ())                                                  \
  VIEWBRIDGE_SPAN_SLOTS(ROW, fence, 21)                                                          \
  ROW(dual_view_sync, 23, dual_view_sync, (Text label, Address data, bool to_device),            \
      (label, data, to_device))                                                                  \
  ROW(dual_view_modify, 24, dual_view_modify, (Text label, Address data, bool on_device),        \
      (label, data, on_device))                                                                  \
  ROW(declare_metadata, 25, declare_metadata, (Text key, Text value), (key, value))              \
  ROW(provide_interface, 26, provide_tool_programming_interface,                                 \
      (uint32_t count, ProgrammingInterface actions), (count, actions))                          \
  ROW(request_settings, 27, request_tool_settings, (uint32_t count, ToolSettings* settings),     \
      (count, settings))                                                                         \
  ROW(declare_output_type, 37, declare_output_type, (Text name, size_t id, VariableInfo* info),  \
      (name, id, info))                                                                          \
  ROW(declare_input_type, 38, declare_input_type, (Text name, size_t id, VariableInfo* info),    \
      (name, id, info))                                                                          \
  ROW(request_output_values, 39, request_values,                                                 \
      (size_t context, size_t input_count, const Variable* inputs, size_t output_count,          \
       Variable* outputs),                                                                       \
      (context, input_count, inputs, output_count, outputs))                                     \
  ROW(begin_context, 40, begin_context, (size_t context), (context))                             \
  ROW(end_context, 41, end_context, (size_t context, Variable result), (context, result))        \
  ROW(declare_optimization_goal, 42, declare_optimization_goal, (size_t context, Goal goal),     \
      (context, goal))

#define VIEWBRIDGE_ENUMERATOR(name, position, ...) name = (position),
enum class Slot : std::uint8_t { VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_ENUMERATOR) };
#undef VIEWBRIDGE_ENUMERATOR

template <Slot>
struct SlotType;
// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define VIEWBRIDGE_TYPE(name, position, symbol, parameters, arguments) \
  template <>                                                          \
  struct SlotType<Slot::name> {                                        \
    using Function = void parameters;                                  \
  };
VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_TYPE)
#undef VIEWBRIDGE_TYPE
// NOLINTEND(bugprone-macro-parentheses)

inline constexpr std::size_t slot_count = 43;
using Callback = void (*)();
using Table = std::array<Callback, slot_count>;

constexpr std::size_t position_of(Slot slot) { return static_cast<std::size_t>(slot); }

using SlotSet = std::uint64_t;

template <class... Slots>
constexpr SlotSet set_of(Slots... slots) {
  return ((SlotSet{1} << position_of(slots)) | ...);
}

constexpr bool has(SlotSet set, Slot slot) { return (set & set_of(slot)) != 0; }

inline constexpr SlotSet kernel_begins =
    set_of(Slot::begin_parallel_for, Slot::begin_parallel_reduce, Slot::begin_parallel_scan);
inline constexpr SlotSet kernel_slots = kernel_begins | (kernel_begins << 1U);
inline constexpr SlotSet region_slots = set_of(Slot::push_region, Slot::pop_region);

/// A begin gives an index, and its end, which is the next slot, gets that back.
inline constexpr SlotSet begins = kernel_begins | set_of(Slot::begin_fence);
inline constexpr SlotSet ends = begins << 1U;
constexpr Slot end_of(Slot begin) { return static_cast<Slot>(position_of(begin) + 1); }
constexpr Slot begin_of(Slot end) { return static_cast<Slot>(position_of(end) - 1); }

inline constexpr SlotSet openings = begins | set_of(Slot::create_profile_section);
/// These get the index that `create_profile_section` gave.
inline constexpr SlotSet section_uses =
    set_of(Slot::start_profile_section, Slot::stop_profile_section, Slot::destroy_profile_section);

inline constexpr SlotSet startup_slots = set_of(Slot::init, Slot::parse_args, Slot::print_help);

}  // namespace viewbridge::tools
