// Queues and kernels on HIP and SYCL. CUDA has more, such as graphs, and so has code of its own.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "array/space.hpp"

namespace viewbridge::core {

/// A kernel in the dialect that CUDA and HIP share. It is compiled so that nothing is contracted.
struct KernelSource {
  std::string text;
  /// Empty, or such as "viewbridge::network::device".
  std::string scope;
  std::string name;
  /// Each is a whole number of 8-byte words.
  std::vector<std::string> parameter_types;
  /// The size of `shared_memory`.
  std::int64_t shared_bytes = 0;
};

struct Grid {
  std::uint32_t blocks;
  std::uint32_t threads;
  std::uint32_t shared_bytes = 0;
  /// What `blockIdx.y` counts.
  std::uint32_t layers = 1;
};

template <class Parameter>
vb_text bytes_of(const Parameter& parameter) {
  return {reinterpret_cast<const char*>(&parameter), sizeof(parameter)};
}

/// A queue is a `hipStream_t` or a `sycl::queue*`. Null stands for where Python's libraries work
/// unless they are told otherwise: HIP's default stream, or the queues of dpctl and PyTorch.
class GpuDriver {
 public:
  GpuDriver() = default;
  GpuDriver(const GpuDriver&) = delete;
  GpuDriver& operator=(const GpuDriver&) = delete;
  virtual ~GpuDriver() = default;

  /// On the host.
  virtual void wait(std::int32_t device, void* queue) = 0;
  /// Work queued on `later` from now on runs after the work now on `earlier`.
  virtual void order(std::int32_t device, void* /*later*/, void* earlier) { wait(device, earlier); }
  virtual void refuse_capture(void* /*queue*/) {}
  /// Nothing for memory that the vendor does not know.
  virtual std::optional<Location> locate(const void* /*data*/) { return {}; }

  virtual bool has_compiler() = 0;
  virtual vb_gpu describe(const Place& place) = 0;
  /// Compiles each source once for a device, and never unloads it.
  void* kernel_for(const Place& place, const KernelSource& source);
  /// On the queue of the `StreamScope`, or else between two calls of `order_after_queued`.
  void launch(const Place& place, void* kernel, const Grid& grid,
              std::initializer_list<vb_text> parameters);

 private:
  virtual void* compile(const Place& place, const KernelSource& source) = 0;
  virtual void submit(const Place& place, const vb_launch& launch) = 0;
};

/// Null for the host and for CUDA, and where the vendor's runtime is not in this process.
GpuDriver* driver_for(Vendor vendor);

/// The same for memory at `place`, which is HIP's or SYCL's. Refuses if it could compile nothing.
GpuDriver& compiling_driver_for(const Place& place);

/// Whether kernels can be compiled for any vendor's GPU.
bool can_compile_for(Vendor vendor);

/// Where the kernels for an array that belongs to a device run, and their buffers lie.
Place work_place_of(const vb_array& array);

/// Serves SYCL where no Kokkos does. The bindings set it.
extern GpuDriver* dpctl_driver;

}  // namespace viewbridge::core
