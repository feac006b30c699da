#include "tools/sources/standalone.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <iterator>
#include <sstream>
#include <utility>

#include "tools/environment.hpp"
#include "tools/named_tools.hpp"
#include "tools/sources/attached.hpp"
#include "tools/sources/entry.hpp"
#include "tools/sources/source.hpp"

namespace viewbridge::tools::standalone {
namespace {

std::string library_in_environment() {
  return variable("KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY");
}

struct State {
  std::string waiting = library_in_environment();
  std::string line = program_invocation_name + (" " + variable("KOKKOS_TOOLS_ARGS"));
  NativeTool native;
  bool is_loaded = false;
  pid_t initialized_in = 0;  // 0 unless we have to finalize it
};

State& state() {
  static auto* const kept = new State;
  return *kept;
}

std::vector<std::string> words() {
  std::istringstream line(state().line);
  return {std::istream_iterator<std::string>(line), {}};
}

void announce_start() {
  announce_init();
  hub::deliver_once(Event(Slot::parse_args, words().size(), state().line.c_str()));
}

void* find_loaded(const std::string& path) { return dlopen(path.c_str(), RTLD_NOW | RTLD_NOLOAD); }

bool names_this_library(const std::string& path) {
  void* library = path.empty() ? nullptr : find_loaded(path);
  return library != nullptr &&
         is_ours(reinterpret_cast<Callback>(dlsym(library, "kokkosp_finalize_library")));
}

void finalize_native() {
  if (std::exchange(state().initialized_in, 0) != getpid()) return;
  state().is_loaded = false;
  state().native.call<Slot::finalize>();
}

void initialize_native() {
  state().initialized_in = getpid();
  state().native.call<Slot::init>(0, interface_version, 0U, nullptr);
  std::vector<std::string> arguments = words();
  std::vector<char*> pointers(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), pointers.begin(),
                 [](std::string& argument) { return argument.data(); });
  state().native.call<Slot::parse_args>(static_cast<int>(arguments.size()), pointers.data());
  std::atexit(&finalize_native);
}

void load(std::string path) {
  path = path.substr(0, path.find(';'));  // as Kokkos does
  if (names_this_library(path)) {
    if (entry_native_tool() != nullptr) return;  // a Kokkos is doing all this
    start_named_tools();
    if (!has_attached_kokkos()) announce_start();
    path = named_native_tool();
  }
  if (path.empty() || has_attached_kokkos()) return;
  // A Kokkos that has not attached may be running it.
  const bool is_running = state().native.slots() == 0 && find_loaded(path) != nullptr;
  void* library = open_tool_library(path);
  if (library == nullptr) return;
  state().native.load(library);
  state().is_loaded = true;
  if (!is_running) initialize_native();
}

/// A Kokkos that came later has loaded the same library, and will finalize it.
void yield_to_kokkos() {
  for (const NativeTool* other : attached_native_tools()) {
    if (other->get<Slot::finalize>() != nullptr &&
        other->get<Slot::finalize>() == state().native.get<Slot::finalize>()) {
      state().is_loaded = false;
      state().initialized_in = 0;
    }
  }
}

}  // namespace

bool is_active() { return state().is_loaded || !state().waiting.empty(); }

const NativeTool* tool() {
  if (!state().waiting.empty()) load(std::exchange(state().waiting, {}));
  if (state().is_loaded) yield_to_kokkos();
  return state().is_loaded ? &state().native : nullptr;
}

void initialize(const std::vector<std::string>& arguments) {
  std::string library = library_in_environment();
  std::string options = variable("KOKKOS_TOOLS_ARGS");
  for (const std::string& argument : arguments) {
    const std::string name = argument.substr(0, argument.find('=') + 1);
    if (name == "--kokkos-tools-libs=") library = argument.substr(name.size());
    if (name == "--kokkos-tools-args=") options = argument.substr(name.size());
  }
  state().line = arguments.front() + " " + options;
  if (!state().is_loaded) state().waiting = library;
  if (state().is_loaded || names_this_library(library)) tool();

  announce_init();
  if (std::count(arguments.begin(), arguments.end(), "--kokkos-tools-help") != 0) {
    hub::deliver_once(Event(Slot::print_help, arguments.front().c_str()));
  }
  announce_start();
}

void finalize() {
  if (tool() != nullptr) finalize_native();
  if (attached_native_tools().empty()) hub::deliver_once(Event(Slot::finalize));
}

}  // namespace viewbridge::tools::standalone
