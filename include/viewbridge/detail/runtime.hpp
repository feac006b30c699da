// The table through which the core drives this program's Kokkos.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <string>
#include <viewbridge/detail/device_memory.hpp>
#include <viewbridge/detail/error_text.hpp>
#include <viewbridge/detail/instance.hpp>
#include <viewbridge/detail/kokkos_internals.hpp>
#include <viewbridge/detail/visibility.hpp>

namespace viewbridge::detail {

/// A template, so that a file which converts no View compiles none of it.
template <class ExecutionSpace>
struct VIEWBRIDGE_LOCAL Runtime {
  static int32_t is_initialized() { return Kokkos::is_initialized() ? 1 : 0; }

  static int32_t device() {
    static const int32_t chosen = device_of(ExecutionSpace());  // making an instance allocates
    return chosen;
  }

  static PyObject* label(void* record) {
    std::string text;
    error_text_of([&] { text = label_of_record(record); });
    return PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()),
                                "backslashreplace");
  }

  static const char* fence() {
    return error_text_of([] { Kokkos::fence(); });
  }

  static constexpr vb_runtime make_table() {
    vb_runtime table{};
    table.size = sizeof(vb_runtime);
    table.default_space = space_of<typename ExecutionSpace::memory_space>();
    table.asynchronous = is_synchronous<ExecutionSpace>() ? 0 : 1;
    table.is_initialized = &is_initialized;
    table.device = &device;
    table.retain = &retain_record;
    table.release = &release_record;
    table.label = &label;
    table.fence = &fence;
    if constexpr (!runs_on_host<ExecutionSpace>) {
      table.allocate = &DeviceMemory<ExecutionSpace>::allocate;
      table.deallocate = &DeviceMemory<ExecutionSpace>::deallocate;
      table.copy_to_host = &DeviceMemory<ExecutionSpace>::copy_to_host;
      table.queue_copy = &DeviceMemory<ExecutionSpace>::queue_copy;
    }
    return table;
  }

  static const vb_runtime* table() {
    static constexpr vb_runtime value = make_table();
    return &value;
  }
};

/// The default execution space, named so that it is looked at only when `Later...` is known.
template <class... Later>
struct Deferred {
  using ExecutionSpace = Kokkos::DefaultExecutionSpace;
};

template <class... Later>
const vb_runtime* runtime() {
  return Runtime<typename Deferred<Later...>::ExecutionSpace>::table();
}

}  // namespace viewbridge::detail
