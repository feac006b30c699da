#include "linalg/cuda/station.hpp"

#include <utility>

#include "array/errors.hpp"
#include "linalg/cuda/libraries.hpp"
#include "linalg/thresholds.hpp"

namespace viewbridge::cuda {

Station::Station(std::int32_t device) : device_(device) {
  constexpr unsigned without_timing = 2;
  call(driver().create_event, &last_use_, without_timing);
  call(driver().allocate, &arena_, arena_bytes);
}

Station& Station::take(std::int32_t device, Handle stream, bool is_captured) {
  core::cuda::report_earlier_error();
  // Past this many, streams share them, since each handle holds memory.
  constexpr int most_idle = 4;
  static auto& stations = *new std::vector<Station*>;  // never destroyed, nor is any station
  Station* chosen = nullptr;
  int idle = 0;
  for (Station* station : stations) {
    if (station->device_ != device || station->is_taken_) continue;
    ++idle;
    if (chosen == nullptr || station->stream_ == stream) chosen = station;
  }
  if (chosen == nullptr || (chosen->stream_ != stream && idle < most_idle && !is_captured)) {
    chosen = stations.emplace_back(new Station(device));
  }
  // Even for the same handle, which a new stream may have inherited from a destroyed one.
  if (!is_captured) call(driver().stream_wait, stream, chosen->last_use_, 0U);
  chosen->is_taken_ = true;
  chosen->is_captured_ = is_captured;
  chosen->stream_ = stream;
  chosen->is_blas_on_stream_ = chosen->is_solver_on_stream_ = false;
  return *chosen;
}

void Station::give_back() noexcept {
  if (!is_captured_)
    core::cuda::or_report_later([this] { call(driver().record_event, last_use_, stream_); });
  is_taken_ = false;
}

Handle Station::blas() {
  static Function create(Library::cublas, "cublasCreate_v2");
  static Function set_stream(Library::cublas, "cublasSetStream_v2");
  if (blas_ == nullptr) create(&blas_);
  if (!std::exchange(is_blas_on_stream_, true)) set_stream(blas_, stream_);
  return blas_;
}

Handle Station::solver() {
  static Function create(Library::cusolver, "cusolverDnCreate");
  static Function set_stream(Library::cusolver, "cusolverDnSetStream");
  if (solver_ == nullptr) create(&solver_);
  if (!std::exchange(is_solver_on_stream_, true)) set_stream(solver_, stream_);
  return solver_;
}

Handle Station::jacobi_settings() {
  static Function create(Library::cusolver, "cusolverDnCreateGesvdjInfo");
  static Function set_sweeps(Library::cusolver, "cusolverDnXgesvdjSetMaxSweeps");
  if (jacobi_settings_ == nullptr) create(&jacobi_settings_);
  set_sweeps(jacobi_settings_, linalg::thresholds.most_jacobi_sweeps);
  return jacobi_settings_;
}

void Station::require_no_capture() const {
  if (!is_captured_) return;
  throw core::Refusal(
      "this call makes the host wait, which a CUDA graph cannot hold. Pass check=False, or if it "
      "still waits, call it outside of the capture.");
}

Station::Alarm Station::alarm() {
  require_no_capture();
  if (alarm_.key == nullptr) {
    constexpr unsigned for_every_context = 1;
    call(driver().allocate_pinned, reinterpret_cast<void**>(&alarm_.is_raised), sizeof(int),
         for_every_context);
    call(driver().allocate, reinterpret_cast<void**>(&alarm_.key), sizeof(linalg::Index));
    reset_alarm();
  }
  return alarm_;
}

void Station::reset_alarm() {
  *alarm_.is_raised = 0;
  call(driver().queue_copy, alarm_.key, &linalg::no_failure, sizeof(linalg::Index), stream_);
}

void* Station::host_workspace(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  // Queued work may still use the smaller ones.
  if (host_workspaces_.empty() || bytes > host_workspaces_.back().size())
    host_workspaces_.emplace_back(2 * bytes);
  return host_workspaces_.back().data();
}

}  // namespace viewbridge::cuda
