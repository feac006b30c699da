#include "tools/sources/native_tool.hpp"

#include <dlfcn.h>

#include "tools/files/output_file.hpp"

namespace viewbridge::tools {

bool is_ours(Callback finalize) { return finalize == &kokkosp_finalize_library; }

void NativeTool::load(void* library) {
#define VIEWBRIDGE_LOOK_UP(name, position, symbol, ...) \
  set(position, reinterpret_cast<Callback>(dlsym(library, "kokkosp_" #symbol)));
  VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_LOOK_UP)
#undef VIEWBRIDGE_LOOK_UP
}

SlotSet NativeTool::slots() const {
  SlotSet found = 0;
  for (std::size_t position = 0; position < slot_count; ++position) {
    if (at(position) != nullptr) found |= SlotSet{1} << position;
  }
  return found;
}

bool NativeTool::is_same_as(const NativeTool& other) const {
  // Not tuning, which one Kokkos may have looked up and another not.
  for (std::size_t position = 0; position < position_of(Slot::declare_output_type); ++position) {
    if (at(position) != other.at(position)) return false;
  }
  return true;
}

bool NativeTool::wants_fences() const {
  ToolSettings settings{true, {}};
  call<Slot::request_settings>(1U, &settings);
  return settings.requires_global_fencing && (slots() & (kernel_slots | region_slots)) != 0;
}

void* open_tool_library(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) {
    print_message(std::string("a tool library did not load, and is left out: ") + dlerror());
  }
  return library;
}

}  // namespace viewbridge::tools
