#include "tools/entry.hpp"

#include <array>
#include <atomic>

#include "tools/named_tools.hpp"
#include "tools/source.hpp"

namespace viewbridge::tools {
namespace {

/// Every static copy of Kokkos in a process loads the same library, and calls the same functions.
class Entry final : public Source {
 public:
  void begin_kokkos() {
    if (running++ != 0) return;
    start_named_tools();
    const std::string path = named_native_tool();
    if (void* library = path.empty() ? nullptr : open_tool_library(path)) native.load(library);
  }

  void end_kokkos() {
    --running;
    // Nothing says which copy has ended, and fencing that one would abort.
    for (auto& known : fences_) known = nullptr;
  }

  void add_fence(void (*function)(std::uint32_t)) {
    fences_[fence_count_++ % fences_.size()] = function;
  }

  std::atomic<int> running = 0;

 private:
  void fence() override {
    for (const auto& known : fences_) {
      if (const auto function = known.load()) function(0);
    }
  }

  bool will_finalize() const override { return running > 0; }

  std::array<std::atomic<void (*)(std::uint32_t)>, most_copies> fences_{};
  std::size_t fence_count_ = 0;
};

Entry& entry() {
  static auto* const kept = new Entry;
  return *kept;
}

}  // namespace

const NativeTool* entry_native_tool() { return entry().running > 0 ? &entry().native : nullptr; }

using Text = const char*;
using Address = const void*;
using std::size_t;
using std::uint32_t;
using std::uint64_t;

#define VIEWBRIDGE_RELAY(symbol, slot, parameters, ...) \
  void kokkosp_##symbol parameters { entry().relay<Slot::slot>(__VA_ARGS__); }
#define VIEWBRIDGE_RELAY_SPAN(kind)                                                              \
  VIEWBRIDGE_RELAY(begin_##kind, begin_##kind, (Text name, uint32_t device, uint64_t* id), name, \
                   device, id)                                                                   \
  VIEWBRIDGE_RELAY(end_##kind, end_##kind, (uint64_t id), id)

extern "C" {

void kokkosp_init_library(int sequence, uint64_t version, uint32_t count, const size_t* devices) {
  entry().begin_kokkos();
  entry().relay<Slot::init>(sequence, version, count, devices);
}

void kokkosp_finalize_library() {
  entry().end_kokkos();
  entry().relay<Slot::finalize>();
}

void kokkosp_provide_tool_programming_interface(uint32_t count, ProgrammingInterface actions) {
  entry().add_fence(actions.fence);
  entry().relay<Slot::provide_interface>(count, actions);
}

// clang-format off
VIEWBRIDGE_RELAY_SPAN(parallel_for)
VIEWBRIDGE_RELAY_SPAN(parallel_reduce)
VIEWBRIDGE_RELAY_SPAN(parallel_scan)
VIEWBRIDGE_RELAY_SPAN(fence)
VIEWBRIDGE_RELAY(parse_args, parse_args, (int count, char** arguments), count, arguments)
VIEWBRIDGE_RELAY(print_help, print_help, (char* program), program)
VIEWBRIDGE_RELAY(request_tool_settings, request_settings, (uint32_t count, ToolSettings* settings),
                 count, settings)
VIEWBRIDGE_RELAY(push_profile_region, push_region, (Text name), name)
VIEWBRIDGE_RELAY(pop_profile_region, pop_region, (), )
VIEWBRIDGE_RELAY(allocate_data, allocate_data,
                 (SpaceHandle space, Text label, Address data, uint64_t size),
                 space, label, data, size)
VIEWBRIDGE_RELAY(deallocate_data, deallocate_data,
                 (SpaceHandle space, Text label, Address data, uint64_t size),
                 space, label, data, size)
VIEWBRIDGE_RELAY(create_profile_section, create_profile_section, (Text name, uint32_t* id), name, id)
VIEWBRIDGE_RELAY(start_profile_section, start_profile_section, (uint32_t id), id)
VIEWBRIDGE_RELAY(stop_profile_section, stop_profile_section, (uint32_t id), id)
VIEWBRIDGE_RELAY(destroy_profile_section, destroy_profile_section, (uint32_t id), id)
VIEWBRIDGE_RELAY(profile_event, profile_event, (Text name), name)
VIEWBRIDGE_RELAY(begin_deep_copy, begin_deep_copy,
                 (SpaceHandle to_space, Text to_label, Address to,
                  SpaceHandle from_space, Text from_label, Address from, uint64_t size),
                 to_space, to_label, to, from_space, from_label, from, size)
VIEWBRIDGE_RELAY(end_deep_copy, end_deep_copy, (), )
VIEWBRIDGE_RELAY(dual_view_sync, dual_view_sync, (Text label, Address data, bool to_device),
                 label, data, to_device)
VIEWBRIDGE_RELAY(dual_view_modify, dual_view_modify, (Text label, Address data, bool on_device),
                 label, data, on_device)
VIEWBRIDGE_RELAY(declare_metadata, declare_metadata, (Text key, Text value), key, value)
VIEWBRIDGE_RELAY(declare_output_type, declare_output_type, (Text name, size_t id, VariableInfo* info),
                 name, id, info)
VIEWBRIDGE_RELAY(declare_input_type, declare_input_type, (Text name, size_t id, VariableInfo* info),
                 name, id, info)
VIEWBRIDGE_RELAY(request_values, request_output_values,
                 (size_t context, size_t input_count, const Variable* inputs,
                  size_t output_count, Variable* outputs),
                 context, input_count, inputs, output_count, outputs)
VIEWBRIDGE_RELAY(begin_context, begin_context, (size_t context), context)
VIEWBRIDGE_RELAY(end_context, end_context, (size_t context, Variable result), context, result)
VIEWBRIDGE_RELAY(declare_optimization_goal, declare_optimization_goal, (size_t context, Goal goal),
                 context, goal)
// clang-format on

}  // extern "C"

}  // namespace viewbridge::tools
