#include "tools/sources/source.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>

namespace viewbridge::tools {
namespace {

std::array<std::atomic<const Source*>, most_copies + 1> sources{};
std::atomic<std::size_t> source_count = 0;

}  // namespace

Source::Source() { sources.at(source_count++) = this; }

void announce_init() { hub::deliver_once(Event(Slot::init, 0, interface_version, 0, 0)); }

void Source::fence_for(Slot slot) {
  if (has(hub::fenced(), slot) && !kokkos_fences) fence_unheard([this] { fence(); });
}

void Source::create_section(const char* name, std::uint32_t* id) {
  std::optional<std::uint32_t> native_id;
  if (native.get<Slot::create_profile_section>() != nullptr) {
    native.call<Slot::create_profile_section>(name, id);
    native_id = *id;
  }
  *id = hub::create_section(this, name, native_id);
}

// Kokkos asks only once. Declining leaves us free to fence for whoever listens at the time.
void Source::choose_settings(std::uint32_t count, ToolSettings* settings) {
  native.call<Slot::request_settings>(count, settings);
  if ((native.slots() & (kernel_slots | region_slots)) == 0) {
    settings->requires_global_fencing = false;
  }
  kokkos_fences = settings->requires_global_fencing;
}

void Source::finalize() {
  const auto goes_on = [](const Source* source) {
    return source != nullptr && source->will_finalize();
  };
  if (std::none_of(sources.begin(), sources.end(), goes_on)) {
    hub::deliver_once(Event(Slot::finalize));
  }
  native.call<Slot::finalize>();
}

void Source::parse_arguments(int count, char** arguments) {
  // Kokkos has split them at blanks, so none holds one.
  std::string line;
  for (int index = 0; index < count; ++index) line += std::string(arguments[index]) + " ";
  hub::deliver_once(Event(Slot::parse_args, count, line.c_str()));
}

}  // namespace viewbridge::tools
