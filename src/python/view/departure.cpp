#include "python/view/departure.hpp"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "array/array.hpp"
#include "array/space.hpp"
#include "device/order/ordering.hpp"
#include "device/order/retired_memory.hpp"
#include "device/order/stream_scope.hpp"
#include "device/runtimes.hpp"
#include "python/sycl/torch_xpu.hpp"
#include "python/view/exported_views.hpp"

namespace viewbridge::python {
namespace {

/// An allocator such as PyTorch's would reuse the memory at once, under a kernel that is still
/// running on an instance of which nothing here knows.
struct Departed {
  nb::object owner;
  core::Place place;
  std::uint64_t stream;
  std::size_t bytes;
};

std::vector<Departed>& departed() {
  static auto& all = *new std::vector<Departed>;  // never destroyed, since Python may end first
  return all;
}

bool is_used_by_cuda(const vb_array& array) {
  if (array.space == VB_HOST_SPACE) return core::has_gpu_space(array.runtime, VB_CUDA_SPACE);
  return core::space_info(array.space).vendor == core::Vendor::cuda;
}

core::Side reader_of(const core::Place& place) {
  return core::host_can_read(place.space) ? core::Side::host : core::Side::device;
}

nb::object current_frame() { return nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame())); }

long instruction_of(nb::handle frame) { return frame ? nb::cast<long>(frame.attr("f_lasti")) : 0; }

/// Not its address, which one of SYCL's own threads may get next.
std::uint64_t this_thread() { return PyThreadState_GetID(PyThreadState_Get()); }

struct Standing {
  bool is_in_call = false;
  const PyCodeObject* callee = nullptr;  // null once that has returned
  nb::object callees_frame;
};

Standing standing_of(const Origin& origin) {
  if (origin.thread != this_thread()) return {};
  const nb::error_scope pending;
  Standing standing;
  nb::object frame = current_frame();
  while (frame && frame.ptr() != origin.frame) {
    auto* const raw = reinterpret_cast<PyFrameObject*>(frame.ptr());
    standing.callee = PyFrame_GetCode(raw);
    Py_DECREF(standing.callee);  // the running frame holds it
    standing.callees_frame =
        std::exchange(frame, nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetBack(raw))));
  }
  standing.is_in_call = frame.ptr() == origin.frame && instruction_of(frame) == origin.instruction;
  return standing;
}

bool ends_call(const Origin& origin) {
  const Standing now = standing_of(origin);
  return now.is_in_call && (now.callee == nullptr || now.callee == origin.callee);
}

void order_whole_device(const core::Place& place, core::Side side) {
  const core::StreamScope whole_device;
  core::order_before_release(place, side);
}

/// The host may read the memory as soon as the View has gone.
void wait_for_default_instance(const vb_runtime* runtime) {
  if (!core::is_live(runtime) || !core::has_gpu_space(runtime, VB_CUDA_SPACE)) return;
  const core::StreamScope scope(runtime->device(), runtime->default_stream());
  const core::Stream& stream = *core::StreamScope::current();
  if (!stream.is_capturing()) stream.wait();
}

}  // namespace

Origin origin_here(const vb_array& array) {
  if (!is_used_by_cuda(array) && !core::device_can_read(array.space)) return {};
  const nb::object frame = current_frame();
  return {this_thread(), frame.ptr(), instruction_of(frame), nullptr, hand_over_count, 0};
}

Origin derive_origin(const Origin& parent) {
  const Standing now = standing_of(parent);
  // A module's or a script's code is not a function that C++ has called with the View.
  if (!now.is_in_call || (now.callee != nullptr && (now.callee->co_flags & CO_OPTIMIZED) == 0))
    return {};
  Origin origin = parent;
  origin.callee = now.callee;
  return origin;
}

void order_on_return(const vb_array& array, const Origin& origin) {
  if (core::StreamScope::current() != nullptr || derive_origin(origin).callee == nullptr) return;
  // A frame drops its trace function as it ends, and only calls it under a debugger.
  const nb::object frame = standing_of(origin).callees_frame;
  if (!frame.attr("f_trace").is_none()) return;
  const std::shared_ptr<void> end(nullptr, [=](void*) { order_after_python(array, origin); });
  frame.attr("f_trace") = nb::cpp_function([end](const nb::args& /*event*/) {});
}

void order_after_python(const vb_array& array, const Origin& origin) noexcept {
  const core::Place place = core::place_of(array);
  if (!core::device_can_read(place.space)) return;
  core::cuda::or_report_later([&] {
    if (ends_call(origin)) {
      if (origin.hand_overs == hand_over_count && find_exported(array) == nullptr) return;
      const core::StreamScope whole_device;
      core::order_after_queued(place, core::Side::device);
    } else if (core::vendor_of(place.space) == core::Vendor::sycl) {
      // dpnp holds its arrays until its kernels end. PyTorch does not, and freeing waits for
      // nothing but Kokkos's own queues, which a call's stream is one of.
      const nb::error_scope pending;
      if (core::stream_at(place) == nullptr && Py_IsInitialized() != 0)
        sycl::wait_for_torch(place.device);
    }
  });
}

void order_after_kokkos(vb_array& array, const Origin& origin) noexcept {
  const core::Place place = core::place_of(array);
  const bool can_defer = is_used_by_cuda(array) || !core::host_can_read(place.space);
  if (!can_defer || core::ordering_mode() != core::OrderingMode::events)
    return order_whole_device(place, reader_of(place));
  core::cuda::or_report_later([&] {
    if (origin.frame != nullptr && ends_call(origin)) {
      return order_whole_device(place, reader_of(place));
    }
    if (place.space != VB_HOST_SPACE && array.owner != nullptr) {
      departed().push_back({nb::steal(std::exchange(array.owner, nullptr)), place, origin.stream,
                            core::bytes_in(array)});
      has_departed = true;
    }
    if (core::host_can_read(place.space)) wait_for_default_instance(array.runtime);
  });
}

void release_departed() {
  std::vector<Departed>& all = departed();
  if (all.empty()) return;
  const core::Stream* stream = core::StreamScope::current();
  if (stream != nullptr && stream->is_capturing()) return;
  std::optional<core::StreamScope> whole_device;
  if (stream != nullptr && core::has_abandoned_streams(all)) {
    whole_device.emplace();
    stream = nullptr;
  }
  const std::uint64_t id = stream != nullptr ? stream->id() : 0;
  const auto first = std::partition(
      all.begin(), all.end(), [id](const Departed& one) { return id != 0 && one.stream != id; });
  // Ordering and releasing may both run Python, which may add to the list.
  const std::vector<Departed> leaving(std::make_move_iterator(first),
                                      std::make_move_iterator(all.end()));
  all.erase(first, all.end());
  has_departed = !all.empty();
  for (const Departed& one : leaving) {
    core::order_after_queued(one.place,
                             stream != nullptr ? core::Side::host : reader_of(one.place));
  }
}

}  // namespace viewbridge::python
