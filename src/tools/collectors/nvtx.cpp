// Forwards events to NVTX, which Nsight records.
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>

#include "tools/collectors/collector.hpp"
#include "tools/fork_safe_mutex.hpp"

namespace viewbridge::tools {
namespace {

void* open_nvtx(const std::string& path) {
  for (const char* name : {path.c_str(), "libnvtx3interop.so.1", "libnvToolsExt.so.1"}) {
    void* library = *name != '\0' ? dlopen(name, RTLD_LAZY) : nullptr;
    if (library != nullptr && dlsym(library, "nvtxRangePushA") != nullptr) return library;
  }
  throw std::runtime_error(
      "NVTX (libnvtx3interop.so.1 or libnvToolsExt.so.1) was not found. Run pip install "
      "nvidia-nvtx, or add the CUDA toolkit's libraries to LD_LIBRARY_PATH.");
}

class Nvtx final : public Collector {
 public:
  // Nsight ties each launch to its range by itself, and fences would only distort its timeline.
  explicit Nvtx(void* library)
      : Collector(begins | ends | region_slots | section_slots | set_of(Slot::profile_event),
                  false) {
    find(library, "nvtxRangePushA", push_);
    find(library, "nvtxRangePop", pop_);
    find(library, "nvtxRangeStartA", start_);
    find(library, "nvtxRangeEnd", end_);
    find(library, "nvtxMarkA", mark_);
  }

  bool on(const Event& event, Token& token) override {
    static thread_local std::uint64_t depth = 0;
    const Slot slot = event.slot();
    if (has(begins | set_of(Slot::push_region), slot)) {
      push_(event.text(0));
      ++depth;
    } else if (has(ends | set_of(Slot::pop_region), slot)) {
      if (depth == 0) return false;  // that would end a range of someone else's
      pop_();
      --depth;
    } else if (slot == Slot::profile_event) {
      mark_(event.text(0));
    } else {
      on_section(event, token);
    }
    return true;
  }

 private:
  struct Section {
    std::string name;
    std::optional<std::uint64_t> range;
  };

  template <class Function>
  static void find(void* library, const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
  }

  void on_section(const Event& event, Token& token) {
    const std::lock_guard lock(mutex_);
    if (event.slot() == Slot::create_profile_section) {
      token.index = ++last_section_;
      sections_[token.index].name = event.text(0);
      return;
    }
    auto& [name, range] = sections_[token.index];
    if (range) end_(*range);
    range.reset();
    if (event.slot() == Slot::start_profile_section) range = start_(name.c_str());
    if (event.slot() == Slot::destroy_profile_section) sections_.erase(token.index);
  }

  int (*push_)(const char*) = nullptr;
  int (*pop_)() = nullptr;
  std::uint64_t (*start_)(const char*) = nullptr;
  void (*end_)(std::uint64_t) = nullptr;
  void (*mark_)(const char*) = nullptr;
  ForkSafeMutex mutex_;
  std::map<std::uint64_t, Section> sections_;
  std::uint64_t last_section_ = 0;
};

}  // namespace

std::shared_ptr<Collector> make_nvtx(const std::string& path) {
  return std::make_shared<Nvtx>(open_nvtx(path));
}

}  // namespace viewbridge::tools
