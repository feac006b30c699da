// The driver's calls on one stream, and what a graph's capture asks of the code around it.
#pragma once

#include <cstdint>
#include <mutex>
#include <shared_mutex>

#include "array/bindings.hpp"
#include "device/drivers/cuda_library.hpp"

namespace viewbridge::core::cuda {

/// The default stream, under the name that does not depend on how a program was compiled.
inline void* legacy_stream() { return reinterpret_cast<void*>(1); }

// For these, the stream's context is current.

/// Never the same for two streams, although a new stream may get a destroyed one's handle.
std::uint64_t id_of(Handle stream);
bool is_capturing(Handle stream);
/// False while a stream that synchronizes with it is being captured.
bool can_use_default_stream();
/// Refuses a wait on the host, which would spoil the capture.
void require_no_capture(Handle stream);
/// Holds `keeper` for as long as the graph being captured, or a launch of it, exists. A thread of
/// the driver releases it, where nothing may call CUDA or Python, or wait for long.
void keep_with_capture(Handle stream, Kept keeper);

/// Waits on the host for one stream. Refuses one that is being captured, and so spares the capture.
void wait_for_stream(std::int32_t device, Handle stream);

/// For a scope, this thread may allocate, load kernels and wait, and spoils no capture by that.
class RelaxedCapture {
 public:
  RelaxedCapture();
  ~RelaxedCapture();
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  int mode_ = 2;
};

/// Work on a whole device spoils every capture. So, for a scope, that of other threads waits, and
/// that of this thread is refused.
class OwnCapture {
 public:
  OwnCapture();
  ~OwnCapture();
  OwnCapture(const OwnCapture&) = delete;
  OwnCapture& operator=(const OwnCapture&) = delete;

  static bool is_on_this_thread();
  /// Held around work on a whole device.
  static std::shared_lock<std::shared_mutex> exclude();
  /// The same, but it holds nothing while any thread captures.
  static std::shared_lock<std::shared_mutex> try_to_exclude();

 private:
  std::unique_lock<std::shared_mutex> lock_;
};

/// A point in one stream's work, for another stream to follow later.
class StreamMark {
 public:
  StreamMark() = default;
  ~StreamMark();
  StreamMark(const StreamMark&) = delete;
  StreamMark& operator=(const StreamMark&) = delete;

  void set(std::int32_t device, Handle stream);
  void order_before(std::int32_t device, Handle stream) const;

 private:
  Handle event_ = nullptr;
  std::int32_t device_ = 0;
};

}  // namespace viewbridge::core::cuda
