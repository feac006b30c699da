#include "device/memory/allocation.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/ownership.hpp"
#include "device/order/ordering.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {
namespace {

std::int32_t native_device_count(std::int32_t space) {
  NativeBackend* native = native_backend(space_info(space).vendor);
  return native != nullptr ? native->device_count() : 0;
}

[[noreturn]] void refuse_space(std::int32_t space) {
  std::string found;
  for (std::int32_t code = 0; code < static_cast<std::int32_t>(spaces.size()); ++code) {
    if (is_available(code)) found += (found.empty() ? "" : ", ") + std::string(spaces[code].name);
  }
  const Vendor vendor = space_info(space).vendor;
  const char* needs = "an AMD GPU, and ROCm 6 or later on the library path";
  if (vendor == Vendor::cuda) needs = "an NVIDIA GPU and its driver";
  if (vendor == Vendor::sycl) needs = "dpctl and a SYCL device, or an initialized Kokkos with SYCL";
  throw Refusal(std::string(space_info(space).name) + " is not available: it needs " + needs +
                ". Use one of: " + found + ".");
}

void require_device(std::int32_t space, std::int64_t device, std::int64_t first,
                    std::int64_t last) {
  if (device >= first && device <= last) return;
  const std::string range = first == last ? "" : " to " + std::to_string(last);
  throw Refusal("expected device " + std::to_string(first) + range + " for " +
                space_info(space).name + ", got " + std::to_string(device) +
                ". Leave it out for the default.");
}

/// Large arrays are much faster on huge pages, which many systems give only on request.
void ask_for_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t worthwhile = std::size_t{4} << 20U;
  const auto page = static_cast<std::size_t>(getpagesize());
  if (bytes >= worthwhile && std::align(page, page, data, bytes) != nullptr) {
    madvise(data, bytes, MADV_HUGEPAGE);
  }
}

/// `calloc` has no aligned form, and is the one way to get zeros without touching every page.
Memory allocate_on_host(std::size_t bytes, Contents contents) {
  std::size_t room = bytes + allocation_alignment;
  void* block = contents == Contents::zeros ? std::calloc(room, 1) : std::malloc(room);
  if (block == nullptr) return {};
  ask_for_huge_pages(block, room);
  void* data = block;
  std::align(allocation_alignment, bytes, data, room);
  return {data, [block](void* /*aligned*/) { std::free(block); }};
}

}  // namespace

bool is_available(std::int32_t space) {
  return space == VB_HOST_SPACE || runtime_with(space) != nullptr || native_device_count(space) > 0;
}

Place choose_place(std::int32_t space, std::optional<std::int64_t> device) {
  if (space == VB_HOST_SPACE) {
    require_device(space, device.value_or(0), VB_ANY, 0);
    return host_place;
  }
  const vb_runtime* kokkos = runtime_with(space);
  if (kokkos != nullptr) {
    const Place place = place_in(*kokkos, space);
    if (device.value_or(place.device) == place.device) return place;
    if (space_info(space).vendor != Vendor::cuda) {
      require_device(space, device.value_or(0), place.device, place.device);
    }
  }
  const std::int32_t count = native_device_count(space);
  if (count == 0) refuse_space(space);
  const std::int64_t chosen =
      device ? *device : native_backend(space_info(space).vendor)->default_device();
  require_device(space, chosen, 0, count - 1);
  return {nullptr, space, static_cast<std::int32_t>(chosen)};
}

Allocation allocate(const vb_array& pattern, const Place& place, const std::string& label,
                    Contents contents) {
  const ByteRange range = byte_range(pattern);
  // Even an empty array gets an address, by which libraries know its space.
  const std::size_t bytes = std::max<std::size_t>(range.size, 1);
  Memory memory = place.space == VB_HOST_SPACE ? allocate_on_host(bytes, contents)
                                               : backend_for(place).allocate(place, bytes, label);
  if (memory == nullptr) {
    throw OutOfMemory("out of memory: " + std::to_string(bytes) + " bytes for shape " +
                      tuple_text(pattern.extents, pattern.rank) + " do not fit in " +
                      space_info(place.space).name + ". Free other arrays, or ask for less.");
  }
  vb_array array = pattern;
  array.data = static_cast<char*>(memory.get()) + (static_cast<char*>(pattern.data) - range.begin);
  array.runtime = place.runtime;
  array.space = place.space;
  array.device = place.device;
  array.readonly = 0;
  disown(array);
  return {array, std::move(memory)};
}

}  // namespace viewbridge::core
