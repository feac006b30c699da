// Describes execution space instances to the core.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <type_traits>
#include <viewbridge/core/error_text.hpp>
#include <viewbridge/core/forms.hpp>
#include <viewbridge/core/library.hpp>
#include <viewbridge/kokkos/sycl_calls.hpp>

namespace viewbridge::detail {

template <class ExecutionSpace>
inline constexpr bool runs_on_host =
    std::is_same_v<typename ExecutionSpace::memory_space, Kokkos::HostSpace>;

/// Whether kernels end before their launch returns. Such a space is never fenced: that would cost
/// as much as a whole call, and deadlock when the call comes from inside a kernel.
template <class ExecutionSpace>
constexpr bool is_synchronous() {
#ifdef KOKKOS_ENABLE_HPX
  if (std::is_same_v<ExecutionSpace, Kokkos::Experimental::HPX>) return false;
#endif
  return runs_on_host<ExecutionSpace>;
}

template <class ExecutionSpace>
int device_of([[maybe_unused]] const ExecutionSpace& space) {
  if constexpr (runs_on_host<ExecutionSpace>) {
    return VB_ANY;
  } else {
#if defined(KOKKOS_ENABLE_CUDA)
    return space.cuda_device();
#elif defined(KOKKOS_ENABLE_HIP)
    return space.hip_device();
#elif defined(KOKKOS_ENABLE_SYCL)
    return number_of(space.sycl_queue().get_device());
#else
    return 0;
#endif
  }
}

template <class ExecutionSpace>
void* stream_of(const ExecutionSpace& /*space*/) {
  return nullptr;
}

#ifdef KOKKOS_ENABLE_CUDA
inline void* stream_of(const Kokkos::Cuda& space) {
  if (space.cuda_stream() != nullptr) return space.cuda_stream();
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  return cudaStreamPerThread;
#else
  return cudaStreamLegacy;
#endif
}
#elif defined(KOKKOS_ENABLE_HIP)
inline void* stream_of(const Kokkos::DefaultExecutionSpace& space) { return space.hip_stream(); }
#elif defined(KOKKOS_ENABLE_SYCL)
/// Any other queue is fenced instead, which SYCL refuses while it records a graph.
inline void* stream_of(const Kokkos::DefaultExecutionSpace& space) {
  sycl::queue& queue = space.sycl_queue();
#ifdef SYCL_EXT_ONEAPI_GRAPH
  using State = sycl::ext::oneapi::experimental::queue_state;
  if (queue.ext_oneapi_get_state() == State::recording) return nullptr;
#endif
  return queue.is_in_order() ? &queue : nullptr;
}
#endif

template <class ExecutionSpace>
const char* fence_instance(const void* space) {
  return error_text_of([space] { static_cast<const ExecutionSpace*>(space)->fence(); });
}

template <class ExecutionSpace>
inline constexpr bool is_instance<
    ExecutionSpace, std::enable_if_t<Kokkos::is_execution_space<ExecutionSpace>::value>> = true;

template <class ExecutionSpace>
vb_instance describe_instance(Host /*host*/, const ExecutionSpace& space) {
  int threads = 0;
  if constexpr (runs_on_host<ExecutionSpace>) threads = space.concurrency();
  return {device_of(space), threads, stream_of(space), &space,
          is_synchronous<ExecutionSpace>() ? nullptr : &fence_instance<ExecutionSpace>};
}

/// The instance behind a description, or the default one.
template <class ExecutionSpace>
ExecutionSpace instance_behind(const vb_instance* instance) {
  const bool is_kokkos = instance != nullptr && instance->handle != nullptr;
  return is_kokkos ? *static_cast<const ExecutionSpace*>(instance->handle) : ExecutionSpace();
}

}  // namespace viewbridge::detail
