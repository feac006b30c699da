#include "tools/sources/entry.hpp"

#include <array>
#include <atomic>

#include "tools/named_tools.hpp"
#include "tools/sources/source.hpp"

namespace viewbridge::tools {
namespace {

/// Every static copy of Kokkos in a process loads the same library, and calls the same functions.
class Entry final : public Source {
 public:
  template <Slot S, class... Arguments>
  void receive(const Arguments&... arguments) {
    if constexpr (S == Slot::init) begin_kokkos();
    if constexpr (S == Slot::finalize) end_kokkos();
    if constexpr (S == Slot::provide_interface) add_fence(arguments...);
    relay<S>(arguments...);
  }

  std::atomic<int> running = 0;

 private:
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

  void add_fence(std::uint32_t /*count*/, const ProgrammingInterface& actions) {
    fences_[fence_count_++ % fences_.size()] = actions.fence;
  }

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

// NOLINTBEGIN(bugprone-macro-parentheses): the lists bring their own
#define VIEWBRIDGE_EXPORT(name, position, symbol, parameters, arguments) \
  extern "C" void kokkosp_##symbol parameters { entry().receive<Slot::name> arguments; }
VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_EXPORT)
#undef VIEWBRIDGE_EXPORT
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace viewbridge::tools
