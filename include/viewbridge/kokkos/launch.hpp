// Launches the library's own kernels where a call runs.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <stdexcept>
#include <viewbridge/kokkos/instance.hpp>

namespace viewbridge::detail {

#ifdef KOKKOS_ENABLE_CUDA
template <class Functor>
__global__ void run_on_bare_stream(const Functor functor, std::int64_t count) {
  const std::int64_t index = (std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (index < count) functor(index);
}
#endif

/// The instance behind a description, for work that may use the library's buffers.
template <class ExecutionSpace>
ExecutionSpace working_instance(const vb_instance* instance) {
  auto space = instance_behind<ExecutionSpace>(instance);
#ifdef KOKKOS_ENABLE_SYCL
  if constexpr (!runs_on_host<ExecutionSpace>) {
    SyclCalls::require_default_context(space.sycl_queue());
  }
#endif
  return space;
}

/// Calls `functor` with each index below `count`, which is positive. `instance` may be null.
template <class ExecutionSpace, class Functor>
void launch(const char* label, const vb_instance* instance, std::int64_t count,
            const Functor& functor) {
#ifdef KOKKOS_ENABLE_CUDA
  // An instance made for this stream would allocate and fence, which no capture survives.
  if (instance != nullptr && instance->handle == nullptr) {
    constexpr unsigned threads = 256;
    void* parameters[] = {const_cast<Functor*>(&functor), &count};
    const cudaError_t status =
        cudaLaunchKernel(reinterpret_cast<const void*>(&run_on_bare_stream<Functor>),
                         dim3(static_cast<unsigned>((count + threads - 1) / threads)),
                         dim3(threads), parameters, 0, static_cast<cudaStream_t>(instance->stream));
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorName(cudaGetLastError()));
    return;
  }
#endif
  // Without the hint, CUDA passes a large functor through a buffer, for which the host waits.
  using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<std::int64_t>,
                                     Kokkos::Experimental::WorkItemProperty::HintLightWeight_t>;
  Kokkos::parallel_for(label, Policy(working_instance<ExecutionSpace>(instance), 0, count),
                       functor);
}

}  // namespace viewbridge::detail
