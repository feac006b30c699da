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

using Init = void(int, std::uint64_t, std::uint32_t, const std::size_t*);
using Begin = void(const char*, std::uint32_t, std::uint64_t*);
using Allocate = void(SpaceHandle, const char*, const void*, std::uint64_t);
using BeginCopy = void(SpaceHandle, const char*, const void*, SpaceHandle, const char*, const void*,
                       std::uint64_t);
using DualView = void(const char*, const void*, bool);
using DeclareType = void(const char*, std::size_t, VariableInfo*);
using RequestValues = void(std::size_t, std::size_t, const Variable*, std::size_t, Variable*);

// A row has the slot's name, its position, its symbol after "kokkosp_", and its type.
#define VIEWBRIDGE_TOOL_SLOTS(ROW)                                                           \
  ROW(init, 0, init_library, Init)                                                           \
  ROW(finalize, 1, finalize_library, void())                                                 \
  ROW(parse_args, 2, parse_args, void(int, char**))                                          \
  ROW(print_help, 3, print_help, void(char*))                                                \
  ROW(begin_parallel_for, 4, begin_parallel_for, Begin)                                      \
  ROW(end_parallel_for, 5, end_parallel_for, void(std::uint64_t))                            \
  ROW(begin_parallel_reduce, 6, begin_parallel_reduce, Begin)                                \
  ROW(end_parallel_reduce, 7, end_parallel_reduce, void(std::uint64_t))                      \
  ROW(begin_parallel_scan, 8, begin_parallel_scan, Begin)                                    \
  ROW(end_parallel_scan, 9, end_parallel_scan, void(std::uint64_t))                          \
  ROW(push_region, 10, push_profile_region, void(const char*))                               \
  ROW(pop_region, 11, pop_profile_region, void())                                            \
  ROW(allocate_data, 12, allocate_data, Allocate)                                            \
  ROW(deallocate_data, 13, deallocate_data, Allocate)                                        \
  ROW(create_profile_section, 14, create_profile_section, void(const char*, std::uint32_t*)) \
  ROW(start_profile_section, 15, start_profile_section, void(std::uint32_t))                 \
  ROW(stop_profile_section, 16, stop_profile_section, void(std::uint32_t))                   \
  ROW(destroy_profile_section, 17, destroy_profile_section, void(std::uint32_t))             \
  ROW(profile_event, 18, profile_event, void(const char*))                                   \
  ROW(begin_deep_copy, 19, begin_deep_copy, BeginCopy)                                       \
  ROW(end_deep_copy, 20, end_deep_copy, void())                                              \
  ROW(begin_fence, 21, begin_fence, Begin)                                                   \
  ROW(end_fence, 22, end_fence, void(std::uint64_t))                                         \
  ROW(dual_view_sync, 23, dual_view_sync, DualView)                                          \
  ROW(dual_view_modify, 24, dual_view_modify, DualView)                                      \
  ROW(declare_metadata, 25, declare_metadata, void(const char*, const char*))                \
  ROW(provide_interface, 26, provide_tool_programming_interface,                             \
      void(std::uint32_t, ProgrammingInterface))                                             \
  ROW(request_settings, 27, request_tool_settings, void(std::uint32_t, ToolSettings*))       \
  ROW(declare_output_type, 37, declare_output_type, DeclareType)                             \
  ROW(declare_input_type, 38, declare_input_type, DeclareType)                               \
  ROW(request_output_values, 39, request_values, RequestValues)                              \
  ROW(begin_context, 40, begin_context, void(std::size_t))                                   \
  ROW(end_context, 41, end_context, void(std::size_t, Variable))                             \
  ROW(declare_optimization_goal, 42, declare_optimization_goal, void(std::size_t, Goal))

#define VIEWBRIDGE_ENUMERATOR(name, position, symbol, ...) name = (position),
enum class Slot : std::uint8_t { VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_ENUMERATOR) };
#undef VIEWBRIDGE_ENUMERATOR

template <Slot>
struct SlotType;
#define VIEWBRIDGE_TYPE(name, position, symbol, ...) \
  template <>                                        \
  struct SlotType<Slot::name> {                      \
    using Function = __VA_ARGS__;                    \
  };
VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_TYPE)
#undef VIEWBRIDGE_TYPE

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
