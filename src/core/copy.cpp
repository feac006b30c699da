#include "core/copy.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <memory>

#include "core/array.hpp"
#include "core/cuda_driver.hpp"
#include "core/errors.hpp"
#include "core/ordering.hpp"
#include "core/space.hpp"

namespace viewbridge::core {
namespace {

using Buffer = std::unique_ptr<void, std::function<void(void*)>>;

Buffer allocate_on_host(std::size_t bytes) {
  return {::operator new(bytes), [](void* data) { ::operator delete(data); }};
}

Buffer allocate_on_device(const vb_runtime& runtime, std::size_t bytes) {
  void* data = nullptr;
  check_kokkos(runtime.allocate(bytes, &data));
  return {data, runtime.deallocate};  // Kokkos waits for the device before it frees
}

struct Loop {
  std::int64_t count;
  std::int64_t to_step;
  std::int64_t from_step;
};

template <std::int64_t ItemSize>
void run_loops(const Loop* loop, const Loop* innermost, char* to, const char* from) {
  const auto [count, to_step, from_step] = *loop;
  if (loop != innermost) {
    for (std::int64_t i = 0; i < count; ++i) {
      run_loops<ItemSize>(loop + 1, innermost, to + (i * to_step), from + (i * from_step));
    }
  } else if (to_step == ItemSize && from_step == ItemSize) {
    std::memcpy(to, from, count * ItemSize);
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(to + (i * to_step), from + (i * from_step), ItemSize);
    }
  }
}

void copy_on_host(const vb_array& destination, const vb_array& source) {
  const Axes to_steps = byte_strides(destination);
  const Axes from_steps = byte_strides(source);
  std::vector<Loop> loops;
  for (int axis = 0; axis < source.rank; ++axis) {
    if (source.extents[axis] == 1) continue;
    loops.push_back({source.extents[axis], to_steps[axis], from_steps[axis]});
  }
  if (loops.empty()) loops.push_back({1, 0, 0});
  std::sort(loops.begin(), loops.end(),
            [](const Loop& a, const Loop& b) { return std::abs(a.to_step) > std::abs(b.to_step); });

  auto* to = static_cast<char*>(destination.data);
  const auto* from = static_cast<const char*>(source.data);
  constexpr std::array by_log_size{run_loops<1>, run_loops<2>, run_loops<4>, run_loops<8>,
                                   run_loops<16>};
  by_log_size.at(__builtin_ctz(source.dtype.itemsize))(&loops.front(), &loops.back(), to, from);
}

void download(const vb_array& source, void* host, const ByteRange& range) {
  const vb_runtime* runtime = source.runtime;
  if (runtime != nullptr && runtime->copy_to_host != nullptr && runtime->is_initialized() != 0) {
    check_kokkos(runtime->copy_to_host(host, range.begin, range.size));
  } else if (space_info(source.space).vendor == Vendor::cuda) {
    cuda::copy_to_host(source.device, host, range.begin, range.size);
  } else {
    throw Refusal(std::string("copying from ") + space_info(source.space).name +
                  " needs an initialized Kokkos with that space.");
  }
}

Side side_of(const Assignment& assignment) {
  return host_can_read(assignment.destination.space) && host_can_read(assignment.source.space)
             ? Side::host
             : Side::device;
}

void assign(const vb_runtime& runtime, const Assignment& assignment, Side side) {
  order_after_queued(place_of(assignment.source), side);
  order_after_queued(place_of(assignment.destination), side);
  if (side == Side::host) {
    copy_on_host(assignment.destination, assignment.source);
  } else {
    check_kokkos(runtime.queue_copy(&assignment.destination, &assignment.source));
    order_after_queued(place_of(assignment.destination), side);
  }
}

}  // namespace

void copy_to_host(const vb_array& destination, const vb_array& source) {
  const ByteRange range = byte_range(source);
  if (range.size == 0) return;
  if (host_can_read(source.space)) {
    copy_on_host(destination, source);
    return;
  }
  const Buffer staging = allocate_on_host(range.size);
  download(source, staging.get(), range);
  vb_array staged = source;
  staged.data = static_cast<char*>(staging.get()) + (static_cast<char*>(source.data) - range.begin);
  copy_on_host(destination, staged);
}

void assign_all(const vb_runtime& runtime, std::vector<Assignment> assignments) {
  const auto does_nothing = [](const Assignment& assignment) {
    return element_count(assignment.source) == 0 ||
           same_elements(assignment.destination, assignment.source);
  };
  assignments.erase(std::remove_if(assignments.begin(), assignments.end(), does_nothing),
                    assignments.end());

  std::vector<Buffer> staging;
  for (Assignment& assignment : assignments) {
    const vb_array& source = assignment.source;
    const auto overwrites = [&](const Assignment& other) {
      return may_overlap(other.destination, source);
    };
    if (std::none_of(assignments.begin(), assignments.end(), overwrites)) continue;
    const Side side = side_of(assignment);
    const std::size_t bytes = element_count(source) * source.dtype.itemsize;
    staging.push_back(side == Side::host ? allocate_on_host(bytes)
                                         : allocate_on_device(runtime, bytes));
    vb_array staged = packed_like(source, staging.back().get(), VB_LAYOUT_RIGHT);
    staged.space = side == Side::host ? VB_HOST_SPACE : runtime.default_space;
    assign(runtime, {staged, source}, side);
    assignment.source = staged;
  }
  for (const Assignment& assignment : assignments) assign(runtime, assignment, side_of(assignment));
}

}  // namespace viewbridge::core
