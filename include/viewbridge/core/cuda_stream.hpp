#pragma once

#include <viewbridge/abi.h>

#include <viewbridge/core/forms.hpp>
#include <viewbridge/core/library.hpp>

namespace viewbridge {

/// Takes the place of a Kokkos instance as a call's first argument: the model's work is queued on
/// this stream, and waits for nothing else.
class CudaStream {
 public:
  /// `stream` is a `cudaStream_t` of that GPU, and stays the host's. Null is the default stream.
  CudaStream(void* stream, int device) : stream_(stream), device_(device) {}

  /// The `cudaStream_t`, for a routine that gets this argument.
  void* get() const { return stream_; }
  /// The GPU's number.
  int device() const { return device_; }

 private:
  void* stream_;
  int device_;
};

namespace detail {

template <>
inline constexpr bool is_instance<CudaStream> = true;

inline vb_instance describe_instance(Host /*host*/, const CudaStream& stream) {
  void* const legacy = reinterpret_cast<void*>(1);
  return {stream.device(), 0, stream.get() != nullptr ? stream.get() : legacy, nullptr, nullptr};
}

}  // namespace detail
}  // namespace viewbridge
