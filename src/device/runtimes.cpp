#include "device/runtimes.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <utility>

#include "array/bindings.hpp"
#include "array/blocking.hpp"
#include "array/errors.hpp"

namespace viewbridge::core {
namespace {

enum class Phase : std::uint8_t { fresh, initialized, finalized };

struct State {
  std::atomic<Phase> phase = Phase::fresh;
  std::vector<std::string> arguments;
  std::int32_t device = VB_ANY;
  std::vector<const vb_runtime*> attached;  // under the library's lock; only Python sets the others
  std::vector<const vb_runtime*> started;
};

State& state() {
  static auto* const kept = new State;  // never destroyed, since arrays may die during exit
  return *kept;
}

bool has_ended(const vb_runtime* runtime) { return runtime->is_finalized() != 0; }

template <class Predicate>
bool any_attached(Predicate predicate) {
  const std::vector<const vb_runtime*> attached = attached_runtimes();
  return std::any_of(attached.begin(), attached.end(), predicate);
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

std::vector<const vb_runtime*> attached_runtimes() {
  const auto lock = lock_library();
  return state().attached;
}

void attach(const vb_runtime& runtime) {
  const Bindings* const python = bindings;
  if (python != nullptr) python->note_runtime(runtime);  // first, since it may be initialized next
  auto lock = lock_library();
  std::vector<const vb_runtime*>& attached = state().attached;
  if (std::count(attached.begin(), attached.end(), &runtime) == 0) attached.push_back(&runtime);
  lock.unlock();
  if (state().phase != Phase::initialized) return;
  start(runtime);
  if (python != nullptr) python->note_runtime(runtime);
}

const vb_runtime* runtime_with(std::int32_t space) {
  for (const vb_runtime* runtime : attached_runtimes()) {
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
  for (const vb_runtime* runtime : attached_runtimes()) changed |= start(*runtime);
  return changed;
}

bool finalize(bool owns_every_runtime) {
  bool changed = state().phase == Phase::initialized;
  const std::vector runtimes = owns_every_runtime ? attached_runtimes() : state().started;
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
