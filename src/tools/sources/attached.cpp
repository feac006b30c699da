#include "tools/sources/attached.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "tools/files/output_file.hpp"
#include "tools/fork_safe_mutex.hpp"
#include "tools/sources/source.hpp"

namespace viewbridge::tools {
namespace {

class Attached final : public Source {
 public:
  template <Slot S, class... Arguments>
  void receive(const Arguments&... arguments) {
    if constexpr (S != Slot::init && S != Slot::request_settings) {
      if (awaits_init.load(std::memory_order_relaxed)) announce();
    }
    if constexpr (S == Slot::init) awaits_init = false;
    if constexpr (S == Slot::finalize) has_ended = true;
    relay<S>(arguments...);
  }

  /// Kokkos 3 calls no `init` without a library, and loading one overwrites ours.
  void announce() {
    if (awaits_init.exchange(false)) announce_init();
  }

  bool is_running() const { return runtime->is_initialized() != 0 && !has_ended; }

  const vb_runtime* runtime = nullptr;
  Table trampolines{};
  std::atomic<SlotSet> installed = 0;
  std::atomic<bool> awaits_init = false;
  std::atomic<bool> has_ended = false;

 private:
  void fence() override {
    if (runtime->asynchronous != 0) runtime->fence();
  }

  bool will_finalize() const override { return has(installed, Slot::finalize) && is_running(); }
};

std::array<Attached*, most_copies> copies{};
std::atomic<std::size_t> copy_count = 0;
ForkSafeMutex& changing = *new ForkSafeMutex;  // never destroyed, since tools stop during exit

/// A callback has no argument that says which Kokkos calls, so each gets functions of its own.
template <std::size_t Copy>
Table trampolines_of() {
  Table table{};
// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define VIEWBRIDGE_FILL(name, position, symbol, parameters, arguments) \
  table[position] =                                                    \
      reinterpret_cast<Callback>(+[] parameters { copies[Copy]->receive<Slot::name> arguments; });
  VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_FILL)
#undef VIEWBRIDGE_FILL
  // NOLINTEND(bugprone-macro-parentheses)
  return table;
}

template <std::size_t... Copies>
Table trampolines_for(std::size_t copy, std::index_sequence<Copies...> /*all*/) {
  return std::array{trampolines_of<Copies>...}.at(copy)();
}

SlotSet wanted_by(const Attached& copy) {
  SlotSet wanted = hub::heard();
  if (wanted == 0 || copy.has_ended) return 0;
  // Kokkos clears its table at the end only if that slot is set.
  wanted |= set_of(Slot::finalize);
  if (copy.runtime->is_initialized() == 0) wanted |= set_of(Slot::init, Slot::request_settings);
  if (has(wanted, Slot::create_profile_section)) wanted |= set_of(Slot::destroy_profile_section);
  // The end of a hidden fence is known by its begin.
  if (has(wanted, Slot::end_fence)) wanted |= set_of(Slot::begin_fence);
  return wanted;
}

void refresh(Attached& copy) {
  Table found{};
  copy.runtime->get_callbacks(found.data(), slot_count);
  const bool is_paused = copy.installed != 0 && found == Table{};
  if (is_paused) return;
  if (is_ours(found[position_of(Slot::finalize)])) {
    // It has loaded us as its tool library, so its events reach the hub already.
    copy.installed = 0;
    copy.awaits_init = false;
    return;
  }

  // Whoever listens from now on has come too late for `init`.
  if (copy.installed == 0 && copy.is_running()) copy.awaits_init = false;

  // Kokkos tests a slot, fences, and then calls it, so another thread could call a cleared one.
  const SlotSet kept = copy.is_only_launcher() ? 0 : copy.installed & (kernel_slots | region_slots);
  const auto settings = copy.native.get<Slot::request_settings>();
  copy.installed = wanted_by(copy) | kept;
  Table table{};
  for (std::size_t position = 0; position < slot_count; ++position) {
    if (found[position] != copy.trampolines[position]) copy.native.set(position, found[position]);
    const bool is_heard = has(copy.installed, static_cast<Slot>(position));
    table[position] = is_heard ? copy.trampolines[position] : copy.native.at(position);
  }
  if (copy.native.get<Slot::request_settings>() != settings) {
    copy.kokkos_fences = copy.native.wants_fences();
  }
  if (table != found) copy.runtime->set_callbacks(table.data(), slot_count);
}

template <class Predicate>
bool any_copy(const Predicate& predicate) {
  return std::any_of(copies.begin(), copies.begin() + copy_count,
                     [&](Attached* copy) { return predicate(*copy); });
}

void refresh_tables() {
  const std::lock_guard lock(changing);
  for (std::size_t index = 0; index < copy_count; ++index) refresh(*copies[index]);
}

}  // namespace

void attach(const vb_runtime& runtime) {
  const std::lock_guard lock(changing);
  // Libraries that share a Kokkos each attach it.
  if (any_copy([&](const Attached& copy) { return copy.runtime->has_tool == runtime.has_tool; })) {
    return;
  }
  if (copy_count == most_copies) {
    print_message("tools hear only the first " + std::to_string(most_copies) +
                  " copies of Kokkos.");
    return;
  }
  auto* copy = new Attached;
  copy->runtime = &runtime;
  copy->trampolines = trampolines_for(copy_count, std::make_index_sequence<most_copies>());
  copy->awaits_init = runtime.is_initialized() == 0;
  copies[copy_count] = copy;
  ++copy_count;
  refresh(*copy);
  hub::watch(&refresh_tables);
}

void refresh_attached() {
  refresh_tables();
  for (std::size_t index = 0; index < copy_count; ++index) {
    if (copies[index]->is_running()) copies[index]->announce();
  }
}

bool has_attached_tool() {
  // Every call asks, and the unrolled loop of std::any_of is twice as long for one copy.
  for (std::size_t index = copy_count; index-- > 0;) {
    if (copies[index]->runtime->has_tool()) return true;
  }
  return false;
}

bool has_attached_kokkos() { return copy_count != 0; }

std::vector<const NativeTool*> attached_native_tools() {
  std::vector<const NativeTool*> found;
  for (std::size_t index = 0; index < copy_count; ++index) {
    if (copies[index]->is_running()) found.push_back(&copies[index]->native);
  }
  return found;
}

}  // namespace viewbridge::tools
