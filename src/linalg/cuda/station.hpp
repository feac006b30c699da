// The handles and small buffers that a call needs, reused from call to call.
#pragma once

#include <cstdint>
#include <vector>

#include "device/cuda/driver.hpp"
#include "linalg/fused/job.hpp"

namespace viewbridge::cuda {

/// One call has it at a time, and the next one's work runs after this one's, whatever its stream.
/// The device's context is current, and the caller's lock is held.
class Station {
 public:
  static constexpr std::size_t arena_bytes = 1 << 16;

  /// How a kernel reports a failure. Where none has failed, nothing has to be cleared or copied.
  struct Alarm {
    linalg::Index* key = nullptr;  // on the device
    int* is_raised = nullptr;      // in pinned memory
  };

  /// A graph may run at any time, so a call that is captured may use only the handles.
  static Station& take(std::int32_t device, Handle stream, bool is_captured);
  void give_back() noexcept;

  /// Each is made on first use.
  Handle blas();
  Handle solver();
  Handle jacobi_settings();
  Alarm alarm();
  void reset_alarm();

  bool is_captured() const { return is_captured_; }
  void require_no_capture() const;
  char* arena() const { return static_cast<char*>(arena_); }
  void* host_workspace(std::size_t bytes);

 private:
  explicit Station(std::int32_t device);

  std::int32_t device_;
  bool is_taken_ = false;
  bool is_captured_ = false;
  Handle stream_ = nullptr;
  Handle last_use_ = nullptr;
  Handle blas_ = nullptr;
  Handle solver_ = nullptr;
  Handle jacobi_settings_ = nullptr;
  bool is_blas_on_stream_ = false;
  bool is_solver_on_stream_ = false;
  Alarm alarm_;
  void* arena_ = nullptr;
  std::vector<std::vector<char>> host_workspaces_;
};

}  // namespace viewbridge::cuda
