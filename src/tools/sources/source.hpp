// What happens to a callback that Kokkos makes: it goes to the native tool, and to the hub.
#pragma once

#include <atomic>
#include <cstdint>

#include <utility>

#include "tools/hub.hpp"
#include "tools/sources/native_tool.hpp"

namespace viewbridge::tools {

/// The attached copies of Kokkos that tools can hear.
inline constexpr std::size_t most_copies = 8;

/// Where callbacks come from: an attached Kokkos, or those that loaded us as their tool library.
/// It is never destroyed, since Kokkos calls during exit.
class Source {
 public:
  Source();
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  template <Slot S, class... Arguments>
  void relay(const Arguments&... arguments) {
    if (native.is_running<S>()) return;
    if constexpr (has(begins, S)) {
      begin<S>(this_thread(), arguments...);
    } else if constexpr (has(ends, S)) {
      end<S>(this_thread(), arguments...);
    } else if constexpr (S == Slot::create_profile_section) {
      create_section(arguments...);
    } else if constexpr (S == Slot::request_settings) {
      choose_settings(arguments...);
    } else if constexpr (S == Slot::finalize) {
      finalize();
    } else {
      if constexpr (has(region_slots, S)) {
        note_launcher(this_thread());
        fence_for(S);
      }
      native.call<S>(arguments...);
      if constexpr (has(section_uses, S)) {
        hub::use_section(this, S, arguments...);
      } else if constexpr (S == Slot::parse_args) {
        parse_arguments(arguments...);
      } else if constexpr (has(startup_slots, S)) {
        hub::deliver_once(Event(S, arguments...));
      } else {
        hub::deliver(Event(S, arguments...));
      }
    }
  }

  /// Whether no other thread has been seen to launch a kernel or to mark a region.
  bool is_only_launcher() const {
    return launcher_ == no_thread || launcher_ == this_thread().number;
  }

  NativeTool native;
  /// Whether Kokkos itself fences before each callback of a kernel or a region.
  std::atomic<bool> kokkos_fences = true;

 protected:
  virtual void fence() = 0;
  /// Whether a `finalize` is still to come from here.
  virtual bool will_finalize() const = 0;

 private:
  /// Kokkos's fences cost as much on the host, where a kernel is over when its launch is.
  static bool runs_on_host(std::uint32_t device) {
    constexpr std::uint32_t serial = 0;
    constexpr std::uint32_t openmp = 1;
    constexpr std::uint32_t threads = 6;
    const std::uint32_t back_end = device >> 24U;
    return back_end == serial || back_end == openmp || back_end == threads;
  }

  template <Slot S>
  void begin(ThreadState& thread, const char* name, std::uint32_t device, std::uint64_t* id) {
    if constexpr (S != Slot::begin_fence) {
      note_launcher(thread);
      if (!runs_on_host(device)) {
        is_asynchronous_.store(true, std::memory_order_relaxed);
        fence_for(S);
      }
    }
    // Kokkos holds the native tool's own id, so either of us can come and go in mid-kernel.
    if (native.get<S>() != nullptr) {
      native.call<S>(name, device, id);
    } else {
      *id = ++thread.last_id;
    }
    hub::begin(thread, Event(S, name, device), *id);
  }

  template <Slot S>
  void end(ThreadState& thread, std::uint64_t id) {
    if constexpr (S != Slot::end_fence) {
      note_launcher(thread);
      if (is_asynchronous_.load(std::memory_order_relaxed)) fence_for(S);
    }
    hub::end(thread, S, id);
    native.call<S>(id);
  }

  void note_launcher(const ThreadState& thread) {
    const std::uint32_t last = launcher_.load(std::memory_order_relaxed);
    if (last != thread.number && last != several_threads) {
      launcher_ = last == no_thread ? thread.number : several_threads;
    }
  }

  void fence_for(Slot slot);
  void create_section(const char* name, std::uint32_t* id);
  void choose_settings(std::uint32_t count, ToolSettings* settings);
  void finalize();
  static void parse_arguments(int count, char** arguments);

  static constexpr std::uint32_t no_thread = UINT32_MAX;
  static constexpr std::uint32_t several_threads = UINT32_MAX - 1;

  std::atomic<std::uint32_t> launcher_ = no_thread;
  std::atomic<bool> is_asynchronous_ = false;
};

inline constexpr std::uint64_t interface_version = 20240906;

/// Fires `init` for those who have not had it, where no Kokkos does.
void announce_init();

/// Runs a fence that only a tool asked for, which listeners do not hear of.
template <class Fence>
void fence_unheard(const Fence& fence) {
  struct Hidden {
    bool& flag = this_thread().is_fencing_for_tools;
    bool before = std::exchange(flag, true);
    ~Hidden() { flag = before; }
  };
  const Hidden hidden;
  fence();
}

}  // namespace viewbridge::tools
