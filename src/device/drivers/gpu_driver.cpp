#include "device/drivers/gpu_driver.hpp"

#include <map>
#include <tuple>

#include "array/blocking.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {

/// Two threads may both compile it.
void* GpuDriver::kernel_for(const Place& place, const KernelSource& source) {
  using Key = std::tuple<const GpuDriver*, std::int32_t, std::int64_t, std::string>;
  static auto& known = *new std::map<Key, void*>;
  Key key(this, place.device, source.shared_bytes, source.name + source.text);
  auto lock = lock_library();
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  void* const kernel = compile(place, source);
  lock.lock();
  return known.emplace(std::move(key), kernel).first->second;
}

void GpuDriver::launch(const Place& place, void* kernel, const Grid& grid,
                       std::initializer_list<vb_text> parameters) {
  submit(place, {kernel, grid.blocks, grid.layers, grid.threads, grid.shared_bytes,
                 static_cast<std::uint32_t>(parameters.size()), parameters.begin()});
}

Place work_place_of(const vb_array& array) {
  const std::int32_t space = device_space_for(array.space);
  if (space == VB_CUDA_SPACE) return {nullptr, space, array.device};
  const bool has_own = has_gpu_space(array.runtime, space);
  return {has_own ? array.runtime : runtime_with(space), space, array.device};
}

}  // namespace viewbridge::core
