// What the core needs from whoever manages a GPU vendor's memory.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/copy_plan.hpp"
#include "array/space.hpp"

namespace viewbridge::core {

inline constexpr std::size_t allocation_alignment = 64;

/// Its release waits for the work that may still use it.
using Memory = std::unique_ptr<void, std::function<void(void*)>>;

/// Operations may be queued or complete on return. The caller orders them against other work.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Null when memory has run out. `bytes` is not 0.
  virtual Memory allocate(const Place& place, std::size_t bytes, const std::string& label) = 0;
  /// One side is at `place`. The other may be the host's.
  virtual void copy_bytes(const Place& place, void* to, const void* from, std::size_t bytes) = 0;
  /// Any strides. A kernel at `place` can reach both arrays, which do not overlap.
  virtual void copy_elements(const Place& place, const vb_array& destination,
                             const vb_array& source) = 0;
  /// Whether `copy_elements` has the libraries that it needs.
  virtual bool has_kernels() { return true; }
  /// Sets every element to one on the host, unless that is no faster than a copy.
  virtual bool try_fill(const vb_array& /*destination*/, const void* /*element*/) { return false; }
  /// A hash of the elements' bits, if it has a kernel for that. The host waits for it.
  virtual std::optional<std::uint64_t> try_checksum(const vb_array& /*array*/) { return {}; }
  /// Whether it has a kernel for `queue_casts`.
  virtual bool can_cast() { return false; }
  /// Between float and double. None writes what another uses.
  virtual void queue_casts(const Place& /*place*/, const std::vector<vb_cast>& /*casts*/) {}
};

/// A back end that works with no Kokkos in the process.
class NativeBackend : public Backend {
 public:
  /// 0 where the vendor's software or hardware is missing.
  virtual std::int32_t device_count() = 0;
  virtual std::int32_t default_device() = 0;
  /// Waits for work that neither CUDA's ordering nor a Kokkos fence covers.
  virtual void wait(std::int32_t /*device*/) {}
};

/// SYCL's is null until the bindings fill it in.
NativeBackend*& native_backend(Vendor vendor);

/// Works through `place.runtime`.
Backend& kokkos_backend();

/// The tests set this, to run CUDA memory through Kokkos as HIP's and SYCL's are.
extern bool prefers_kokkos_backend;

/// The one that serves memory at `place`, which is not in HostSpace.
Backend& backend_for(const Place& place);

}  // namespace viewbridge::core
