// The table through which the core drives this program's Kokkos.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <string>
#include <viewbridge/core/error_text.hpp>
#include <viewbridge/kokkos/back_ends.hpp>
#include <viewbridge/kokkos/device_memory.hpp>
#include <viewbridge/kokkos/host_threads.hpp>
#include <viewbridge/kokkos/instance.hpp>
#include <viewbridge/kokkos/kokkos_end.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>
#include <viewbridge/kokkos/sycl_calls.hpp>
#include <viewbridge/kokkos/tool_table.hpp>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

template <class ExecutionSpace>
struct VIEWBRIDGE_LOCAL Runtime {
  static int32_t is_initialized() {
    return Kokkos::is_initialized() && !KokkosEnd::is_lost() ? 1 : 0;
  }

  static int32_t is_finalized() {
    if (KokkosEnd::is_lost()) return 1;
#if KOKKOS_VERSION >= 30700
    return Kokkos::is_finalized() ? 1 : 0;
#else
    return 0;  // these versions can start again
#endif
  }

  static const char* initialize(int32_t argc, char** argv) {
    return error_text_of([&] {
      Kokkos::initialize(argc, argv);
      ForeignRecord::watch_kokkos();
    });
  }

  static const char* finalize() {
    return error_text_of([] { Kokkos::finalize(); });
  }

  static int32_t device() {
    static const int32_t chosen = device_of(ExecutionSpace());  // making an instance allocates
    return chosen;
  }

  static void label(void* record, void (*read)(void*, const char*, std::size_t), void* context) {
    error_text_of([&] {
      const std::string text = label_of_record(record);
      read(context, text.data(), text.size());
    });
  }

  static const char* fence() {
    return error_text_of([] { Kokkos::fence(); });
  }

  static constexpr vb_runtime make_table() {
    vb_runtime table{};
    table.default_space = space_of<typename ExecutionSpace::memory_space>();
    table.asynchronous = is_synchronous<ExecutionSpace>() ? 0 : 1;
    table.needs_count_lock = needs_count_lock ? 1 : 0;
    table.host_threads = &count_host_threads;
    table.run_tasks = &run_host_tasks;
    table.is_initialized = &is_initialized;
    table.device = &device;
    table.retain = &retain_record;
    table.release = &release_record;
    table.bytes_freed_by_release = &bytes_freed_by_release;
    table.label = &label;
    table.fence = &fence;
    table.back_ends = back_ends;
    table.openmp_version = openmp_version;
    table.is_finalized = &is_finalized;
    table.initialize = &initialize;
    table.finalize = &finalize;
    table.has_tool = &Kokkos::Tools::profileLibraryLoaded;
    table.get_callbacks = &get_tool_callbacks;
    table.set_callbacks = &set_tool_callbacks;
    if constexpr (!runs_on_host<ExecutionSpace>) {
      using Spaces = typename DeviceMemory<ExecutionSpace>::Spaces;
      table.gpu_spaces = Spaces::bits;
      table.allocate = &Spaces::allocate;
      table.deallocate = &Spaces::deallocate;
      table.copy_bytes = &DeviceMemory<ExecutionSpace>::copy_bytes;
      table.queue_copy = &DeviceMemory<ExecutionSpace>::queue_copy;
      table.queue_casts = &DeviceMemory<ExecutionSpace>::queue_casts;
      table.default_stream = &DeviceMemory<ExecutionSpace>::default_stream;
#ifdef KOKKOS_ENABLE_SYCL
      table.sycl = &SyclCalls::table;
#endif
    }
    return table;
  }

  static const vb_runtime* table() {
    static constexpr vb_runtime value = make_table();
    return &value;
  }
};

VIEWBRIDGE_LOCAL inline const vb_runtime* runtime() {
  return Runtime<Kokkos::DefaultExecutionSpace>::table();
}

}  // namespace viewbridge::detail
