// CUDA graphs: their capture on a stream of our own, and their replay on any.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "device/drivers/cuda_library.hpp"
#include "device/drivers/cuda_streams.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::core::cuda {

/// A stream on which nothing ever runs. Frameworks keep scratch memory by stream, so graphs that
/// were captured on one such stream must never run at the same time. Those graphs hold it.
using CaptureStream = std::shared_ptr<void>;

/// It is never destroyed, but goes to the next taker with whatever is cached for it.
CaptureStream take_capture_stream(std::int32_t device);

class Graph {
 public:
  /// Takes `graph` over. The device's context is current.
  Graph(std::int32_t device, Handle graph) : device_(device), graph_(graph) {}
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// On the current scope's stream. If that is being captured, this joins the capture.
  void launch();

 private:
  void join_capture(Handle stream) const;

  std::int32_t device_;
  Handle graph_;
  Handle executable_ = nullptr;
  std::mutex mutex_;
};

/// From its start, this thread's work on the device is captured instead of run.
class Capture {
 public:
  Capture(std::int32_t device, const CaptureStream& stream);
  ~Capture();
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  std::unique_ptr<Graph> end();

 private:
  void abandon() noexcept;

  std::int32_t device_;
  Handle stream_;
  OwnCapture exclusive_;
  StreamScope scope_;
  bool has_ended_ = false;
};

}  // namespace viewbridge::core::cuda
