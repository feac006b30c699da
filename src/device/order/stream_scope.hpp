// Says where this thread's work on a GPU goes: on one stream, or anywhere on the whole device.
//
// `order_after_queued` obeys it, and so do copies, casts, checksums and pooled buffers. A SYCL
// queue counts as a stream, if it is in order.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "array/space.hpp"
#include "device/drivers/cuda_streams.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "device/order/device_scope.hpp"

namespace viewbridge::core {

/// The stream of a scope. Other threads may be capturing graphs meanwhile.
class Stream {
 public:
  /// `runtime` is the Kokkos that the instance's `handle` belongs to, or null.
  Stream(const vb_runtime* runtime, const vb_instance& instance);

  Vendor vendor() const { return vendor_; }
  std::int32_t device() const { return instance_.device; }
  void* handle() const { return instance_.stream; }
  /// Unlike a handle, never that of an earlier stream. During a capture, where asking would spoil
  /// that, it is the name. So it is on HIP and SYCL, where a stream's work ends before it does.
  std::uint64_t id() const {
    return driver_ != nullptr || is_capturing() ? name() : cuda::id_of(handle());
  }
  /// Not 0, and distinct among the streams that exist now.
  std::uint64_t name() const;
  /// Only ever on CUDA.
  bool is_capturing() const { return driver_ == nullptr && cuda::is_capturing(handle()); }
  /// Whether the work on that memory goes here. For HostSpace, that is a copy to or from the GPU.
  bool serves(const Place& place) const;
  /// What that Kokkos can launch a kernel on.
  vb_instance instance_for(const vb_runtime* runtime) const;

  /// Notes that the model is about to use another stream, which then follows this one. `owner`
  /// keeps it alive, unless something else does.
  void admit(void* other, Kept owner = {});
  /// This stream waits for the default one's work so far.
  void follow_default_stream() const;
  /// This stream and those admitted each wait for the others' work so far.
  void join() const {
    if (!admitted_.empty()) join_admitted();
  }
  /// The same with one more stream, this once.
  void exchange_with(void* other) const;
  /// The host waits for them. Refuses during a capture.
  void wait() const;

 private:
  void join_admitted() const;
  bool can_join(void* other) const;
  void order(void* later, void* earlier) const;

  const vb_runtime* runtime_;
  vb_instance instance_;
  Vendor vendor_;
  GpuDriver* driver_;  // null on CUDA
  std::optional<cuda::InContext> context_;
  std::optional<cuda::RelaxedCapture> relaxed_;
  std::vector<void*> admitted_;
  std::vector<Kept> owners_;
};

/// Scopes nest, and the innermost decides.
class StreamScope {
 public:
  /// With an instance on a GPU, its stream and nothing else. Without, the whole device. Either way
  /// the call's GPU becomes the current one.
  explicit StreamScope(const vb_call& call) : device_(call) {
    if (call.instance != nullptr && call.instance->stream != nullptr) {
      enter(call.runtime, call.instance);
    } else if (open_count.load(std::memory_order_relaxed) != 0) {
      enter(nullptr, nullptr);
    }
  }
  /// A CUDA stream that no Kokkos has. Null is the default stream.
  StreamScope(std::int32_t device, void* stream);
  /// The whole device.
  StreamScope() : StreamScope(vb_call{}) {}
  ~StreamScope() {
    if (is_entered_) leave();
  }
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

  /// Whether any call of this process has run on a host's stream.
  static std::atomic<bool> has_had_instance;

  /// This thread's, or null for the whole device.
  static Stream* current() {
    return open_count.load(std::memory_order_relaxed) != 0 ? innermost() : nullptr;
  }

 private:
  void enter(const vb_runtime* runtime, const vb_instance* instance);
  void leave();
  static Stream*& innermost();

  static std::atomic<int> open_count;  // on all threads; a call on the host reads nothing else

  DeviceScope device_;
  std::optional<Stream> stream_;
  Stream* outer_ = nullptr;
  bool is_entered_ = false;
};

/// The current stream if it serves `place`, and otherwise null.
inline Stream* stream_at(const Place& place) {
  Stream* const stream = StreamScope::current();
  return stream != nullptr && stream->serves(place) ? stream : nullptr;
}

/// Before work that the host would go on to wait for, so that none of it is captured.
inline void require_no_capture(const Place& place) {
  const Stream* const stream = stream_at(place);
  if (stream != nullptr && stream->vendor() == Vendor::cuda) {
    cuda::require_no_capture(stream->handle());
  }
}

/// Where to launch on a device, between two calls of `order_after_queued`. Outside of a
/// stream's scope it is null, the default stream.
inline void* stream_on(const Place& place) {
  const Stream* const stream = stream_at(place);
  return stream != nullptr ? stream->handle() : nullptr;
}

inline void* cuda_stream_on(std::int32_t device) {
  return stream_on({nullptr, VB_CUDA_SPACE, device});
}

/// Runs `queue`, a function of the Kokkos at `place`, on the current stream.
template <class... Parameters, class... Arguments>
const char* queue_on_stream(const Place& place,
                            const char* (*queue)(const vb_instance*, Parameters...),
                            Arguments... arguments) {
  const Stream* const stream = stream_at(place);
  if (stream == nullptr) return queue(nullptr, arguments...);
  const vb_instance instance = stream->instance_for(place.runtime);
  if (instance.handle != nullptr || stream->vendor() == Vendor::cuda) {
    return queue(&instance, arguments...);
  }
  // Only on CUDA can one Kokkos launch on the stream of another.
  stream->wait();
  const char* const error = queue(nullptr, arguments...);
  return error != nullptr ? error : place.runtime->fence();
}

}  // namespace viewbridge::core
