#include "device/drivers/cuda_streams.hpp"

#include <cstddef>
#include <utility>

#include "array/blocking.hpp"
#include "array/errors.hpp"

namespace viewbridge::core::cuda {
namespace {

struct StreamCalls {
  void* library = dlopen(driver_library, RTLD_LAZY);
  Entry<Handle, std::uint64_t*> id{library, "cuStreamGetId"};
  Entry<Handle> synchronize{library, "cuStreamSynchronize"};
  Entry<Handle, int*> is_capturing{library, "cuStreamIsCapturing"};
  Entry<Handle, int*, std::uint64_t*, Handle*, const Handle**, std::size_t*> capture_info{
      library, "cuStreamGetCaptureInfo_v2"};
  Entry<int*> exchange_mode{library, "cuThreadExchangeStreamCaptureMode"};
  Entry<Handle*, void*, void (*)(void*), unsigned, unsigned> create_object{library,
                                                                           "cuUserObjectCreate"};
  Entry<Handle, Handle, unsigned, unsigned> retain_object{library, "cuGraphRetainUserObject"};
  Entry<Handle*, unsigned> create_event{library, "cuEventCreate"};
  Entry<Handle> destroy_event{library, "cuEventDestroy_v2"};
  Entry<Handle, Handle> record{library, "cuEventRecord"};
  Entry<Handle, Handle, unsigned> wait{library, "cuStreamWaitEvent"};
};

const StreamCalls& stream_calls() {
  static const StreamCalls calls;
  if (calls.library == nullptr) {
    throw Refusal("expected NVIDIA's driver for a CUDA stream, but it did not load. Pass none.");
  }
  return calls;
}

std::shared_mutex& capture_mutex() {
  static auto& mutex = *new std::shared_mutex;  // never destroyed, since arrays may die during exit
  return mutex;
}

thread_local bool has_own_capture = false;

}  // namespace

std::uint64_t id_of(Handle stream) {
  auto id = static_cast<std::uint64_t>(reinterpret_cast<std::uintptr_t>(stream));
  if (stream_calls().id.function != nullptr) call(stream_calls().id, stream, &id);  // from CUDA 12
  return id;
}

bool is_capturing(Handle stream) {
  int status = 0;
  call(stream_calls().is_capturing, stream, &status);
  return status != 0;
}

bool can_use_default_stream() {
  constexpr int would_spoil_capture = 906;
  int capture = 0;
  const int status = stream_calls().is_capturing.function(legacy_stream(), &capture);
  if (status != would_spoil_capture) check("cuStreamIsCapturing", status);
  return status == 0;
}

void require_no_capture(Handle stream) {
  if (!is_capturing(stream)) return;
  throw Refusal(
      "the host would have to wait for a stream that is being captured into a CUDA graph. Do this "
      "outside of the capture.");
}

void keep_with_capture(Handle stream, Kept keeper) {
  constexpr unsigned never_awaited = 1;
  constexpr unsigned moves_reference = 1;
  const StreamCalls& calls = stream_calls();
  int status = 0;
  Handle graph = nullptr;
  call(calls.capture_info, stream, &status, nullptr, &graph, nullptr, nullptr);
  if (graph == nullptr) throw Refusal("the capture of this stream has already failed.");
  Handle object = nullptr;
  call(
      calls.create_object, &object, keeper.get(),
      +[](void* kept) { vb_release(static_cast<vb_keeper*>(kept)); }, 1U, never_awaited);
  static_cast<void>(keeper.release());
  call(calls.retain_object, graph, object, 1U, moves_reference);
}

void wait_for_stream(std::int32_t device, Handle stream) {
  const InContext scope(context_of(device));
  require_no_capture(stream);
  const RelaxedCapture relaxed;
  run_unlocked([&] { call(stream_calls().synchronize, stream); }, device_blocker);
}

RelaxedCapture::RelaxedCapture() { call(stream_calls().exchange_mode, &mode_); }

RelaxedCapture::~RelaxedCapture() {
  or_report_later([this] { call(stream_calls().exchange_mode, &mode_); });
}

OwnCapture::OwnCapture() : lock_(capture_mutex(), std::defer_lock) {
  if (has_own_capture) throw Refusal("one graph cannot be captured inside the capture of another.");
  run_unlocked([this] { lock_.lock(); });
  has_own_capture = true;
}

OwnCapture::~OwnCapture() { has_own_capture = false; }

bool OwnCapture::is_on_this_thread() { return has_own_capture; }

std::shared_lock<std::shared_mutex> OwnCapture::exclude() {
  if (has_own_capture) {
    throw Refusal("this is ordered against the whole device, which a CUDA graph cannot hold.");
  }
  std::shared_lock lock(capture_mutex(), std::try_to_lock);
  if (!lock) run_unlocked([&] { lock.lock(); });
  return lock;
}

std::shared_lock<std::shared_mutex> OwnCapture::try_to_exclude() {
  if (has_own_capture) return {};
  return {capture_mutex(), std::try_to_lock};
}

StreamMark::~StreamMark() {
  if (event_ != nullptr) or_report_later([this] { call(stream_calls().destroy_event, event_); });
}

void StreamMark::set(std::int32_t device, Handle stream) {
  constexpr unsigned without_timing = 2;
  const InContext scope(context_of(device));
  if (event_ != nullptr && device != device_) {
    call(stream_calls().destroy_event, std::exchange(event_, nullptr));
  }
  if (event_ == nullptr) call(stream_calls().create_event, &event_, without_timing);
  device_ = device;
  call(stream_calls().record, event_, stream);
}

void StreamMark::order_before(std::int32_t device, Handle stream) const {
  if (event_ == nullptr || device != device_) return;
  const InContext scope(context_of(device));
  call(stream_calls().wait, stream, event_, 0U);
}

}  // namespace viewbridge::core::cuda
