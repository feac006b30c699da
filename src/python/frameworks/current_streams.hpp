// Puts PyTorch and CuPy on a call's stream, and notices any other stream that they then enter.
#pragma once

#include "device/order/stream_scope.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// For a scope, the stream is the current one of each framework that has started on the GPU.
class CurrentStreams {
 public:
  explicit CurrentStreams(core::Stream& stream);
  ~CurrentStreams();
  CurrentStreams(const CurrentStreams&) = delete;
  CurrentStreams& operator=(const CurrentStreams&) = delete;

  /// Once the function has run. It may have started a framework, which used its default stream.
  void admit_latecomers() const;

 private:
  core::Stream& stream_;
  // What was current before, or null for a framework that had not started.
  nb::object torchs_;
  nb::object cupys_;
};

/// Orders the call's stream, if this thread has one, with those that are current now.
void admit_current_streams();

}  // namespace viewbridge::python
