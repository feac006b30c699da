#include "device/runtimes.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "array/errors.hpp"

namespace viewbridge::core {
namespace {

enum class Phase : std::uint8_t { fresh, initialized, finalized };

struct State {
  Phase phase = Phase::fresh;
  std::vector<std::string> arguments;
  std::int32_t device = VB_ANY;
  std::vector<const vb_runtime*> attached;
  std::vector<const vb_runtime*> started;
};

State& state() {
  static auto* const kept = new State;  // never destroyed, since arrays may die during exit
  return *kept;
}

bool has_ended(const vb_runtime* runtime) { return runtime->is_finalized() != 0; }

template <class Predicate>
bool any_attached(Predicate predicate) {
  return std::any_of(state().attached.begin(), state().attached.end(), predicate);
}

bool start(const vb_runtime& runtime) {
  if (is_live(&runtime) || has_ended(&runtime)) return false;
  // Kokkos removes the arguments that it knows, so each gets a copy.
  std::vector<std::string> arguments = state().arguments;
  std::vector<char*> pointers(arguments.size() + 1);
  std::transform(arguments.begin(), arguments.end(), pointers.begin(),
                 [](std::string& argument) { return argument.data(); });
  check_kokkos(runtime.initialize(static_cast<std::int32_t>(arguments.size()), pointers.data()));
  state().started.push_back(&runtime);
  return true;
}

}  // namespace

const std::vector<const vb_runtime*>& attached_runtimes() { return state().attached; }

void attach(const vb_runtime& runtime) {
  if (!any_attached([&](const vb_runtime* known) { return known == &runtime; })) {
    state().attached.push_back(&runtime);
  }
  if (state().phase == Phase::initialized) start(runtime);
}

const vb_runtime* runtime_with(std::int32_t space) {
  for (const vb_runtime* runtime : state().attached) {
    if (has_gpu_space(runtime, space) && is_live(runtime)) return runtime;
  }
  return nullptr;
}

bool initialize(std::vector<std::string> arguments, std::int32_t device) {
  bool changed = !is_initialized();
  if (changed && any_attached(has_ended)) {
    throw std::runtime_error(
        "initialize: an extension's Kokkos has been finalized, and Kokkos cannot start twice. "
        "Call finalize only at the end of the program.");
  }
  if (state().phase != Phase::initialized) {
    state().arguments = std::move(arguments);
    state().device = device;
    state().phase = Phase::initialized;
  }
  // A copy, since starting one Kokkos can load a tool that attaches another.
  for (const vb_runtime* runtime : std::vector(state().attached)) changed |= start(*runtime);
  return changed;
}

bool finalize(bool owns_every_runtime) {
  bool changed = state().phase == Phase::initialized;
  const std::vector runtimes = owns_every_runtime ? state().attached : state().started;
  for (auto runtime = runtimes.rbegin(); runtime != runtimes.rend(); ++runtime) {
    if (!is_live(*runtime)) continue;
    check_kokkos((*runtime)->finalize());
    changed = true;
  }
  if (changed) state().phase = Phase::finalized;
  return changed;
}

bool is_initialized() { return state().phase == Phase::initialized || any_attached(is_live); }

bool is_finalized() {
  return !is_initialized() && (state().phase == Phase::finalized || any_attached(has_ended));
}

std::int32_t requested_device() { return state().device; }

}  // namespace viewbridge::core
