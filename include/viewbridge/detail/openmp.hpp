// The host's OpenMP runtime. It is found at run time, since it may belong to a Fortran or C library
// of which the calling file knows nothing.
#pragma once

#include <dlfcn.h>
#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <viewbridge/detail/attributes.hpp>
#include <viewbridge/detail/loader.hpp>

namespace viewbridge::detail {

class OpenMp {
 public:
  /// The one that `find` has found, or null.
  static const OpenMp* known() { return runtime.load(std::memory_order_acquire); }

  /// Searches only if the host has loaded a library since the last search.
  static const OpenMp* find() {
    if (known() == nullptr) {
      const unsigned long long loads = count_library_loads();
      if (searched_loads != loads) {
        search();
        searched_loads = loads;
      }
    }
    return known();
  }

  /// Says that Python made the loads since that count. A runtime that only PyTorch uses needs no
  /// care, and visiting its threads would slow each call of a host that has traps.
  static void ignore_loads_since(unsigned long long loads) {
    searched_loads.compare_exchange_strong(loads, count_library_loads());
  }

  /// Runs `action` on each worker of a team of that size, where this thread can have such a team.
  template <class Action>
  void on_workers(int size, const Action& action) const {
    if (is_forked || get_level() != 0) return;
    auto run = [this, &action] {
      if (get_thread_num() != 0) action();
    };
    const auto enter = [](void* code) {
      ++handovers;
      (*static_cast<decltype(run)*>(code))();
      ++handovers;
    };
    const int is_dynamic = get_dynamic();
    set_dynamic(0);
    ++handovers;
    parallel(enter, &run, static_cast<unsigned>(size), 0);
    ++handovers;
    set_dynamic(is_dynamic);
  }

  int (*get_max_threads)() = nullptr;
  void (*set_num_threads)(int) = nullptr;
  int (*get_dynamic)() = nullptr;
  void (*set_dynamic)(int) = nullptr;
  int (*get_max_active_levels)() = nullptr;
  void (*set_max_active_levels)(int) = nullptr;
  void (*get_schedule)(unsigned*, int*) = nullptr;
  void (*set_schedule)(unsigned, int) = nullptr;
  int (*get_proc_bind)() = nullptr;
  /// Whether a library that asks for the default number of threads gets one.
  bool is_serial_by_default = false;

 private:
  VIEWBRIDGE_COLD static void search() {
    if (try_adopt(RTLD_DEFAULT)) return;
    // A plugin that was loaded with RTLD_LOCAL hides its runtime.
    for (const char* name : {"libgomp.so.1", "libomp.so.5", "libomp.so", "libiomp5.so"}) {
      void* const library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
      if (library != nullptr && try_adopt(library)) return;
    }
    dlerror();  // the host's next look should not find our failure
  }

  static bool try_adopt(void* library) {
    auto found = std::make_unique<OpenMp>();
    int (*get_num_procs)() = nullptr;
    const auto load = [library](auto*& function, const char* name) {
      function = reinterpret_cast<decltype(+function)>(dlsym(library, name));
      return function != nullptr;
    };
    // LLVM's and Intel's runtimes have GNU's entry point too.
    const bool is_complete = load(found->parallel, "GOMP_parallel") &&
                             load(found->get_max_threads, "omp_get_max_threads") &&
                             load(found->set_num_threads, "omp_set_num_threads") &&
                             load(found->get_dynamic, "omp_get_dynamic") &&
                             load(found->set_dynamic, "omp_set_dynamic") &&
                             load(found->get_max_active_levels, "omp_get_max_active_levels") &&
                             load(found->set_max_active_levels, "omp_set_max_active_levels") &&
                             load(found->get_schedule, "omp_get_schedule") &&
                             load(found->set_schedule, "omp_set_schedule") &&
                             load(found->get_proc_bind, "omp_get_proc_bind") &&
                             load(found->get_level, "omp_get_level") &&
                             load(found->get_thread_num, "omp_get_thread_num") &&
                             load(get_num_procs, "omp_get_num_procs");
    if (!is_complete) return false;
    reopen_library_of(reinterpret_cast<const void*>(found->parallel), RTLD_NODELETE);
    const char* const threads = std::getenv("OMP_NUM_THREADS");
    found->is_serial_by_default =
        threads != nullptr ? std::strtol(threads, nullptr, 10) == 1 : get_num_procs() == 1;
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
    // No lock: a library's constructor may come here while the loader holds its own.
    const OpenMp* none = nullptr;
    if (runtime.compare_exchange_strong(none, found.get())) {
      [[maybe_unused]] const OpenMp* const kept_for_good = found.release();
    }
    return true;
  }

  void (*parallel)(void (*)(void*), void*, unsigned, unsigned) = nullptr;
  int (*get_level)() = nullptr;
  int (*get_thread_num)() = nullptr;

  static inline std::atomic<const OpenMp*> runtime{nullptr};
  static inline std::atomic<unsigned long long> searched_loads{0};
  /// GNU's runtime would wait for ever for workers that the child does not have.
  static inline std::atomic<bool> is_forked{false};
  /// Shows the thread sanitizer the order that the runtime's own barriers give.
  static inline std::atomic<unsigned> handovers{0};
};

}  // namespace viewbridge::detail
