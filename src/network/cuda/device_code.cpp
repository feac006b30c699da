#include "network/cuda/device_code.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "device/cuda/driver.hpp"
#include "network/gpu/device/launch.hpp"

namespace viewbridge::network::cuda {
namespace {

using viewbridge::cuda::call;
using viewbridge::cuda::driver;
using viewbridge::cuda::Handle;

/// More rows than fit in this go in several batches.
constexpr Index most_scratch_bytes = Index{1} << 28;

Index attribute_of(std::int32_t device, int attribute) {
  int value = 0;
  call(driver().device_attribute, &value, attribute, device);
  return value;
}

/// Modules are never unloaded, so a network that is opened again and again must find its own.
Handle function_for(std::int32_t device, const gpu::Kernel& kernel) {
  static std::mutex mutex;
  static auto& functions = *new std::map<std::pair<std::int32_t, std::string>, Handle>;
  std::unique_lock lock(mutex);
  const auto known = functions.find({device, kernel.source});
  if (known != functions.end()) return known->second;
  lock.unlock();
  Handle module = viewbridge::cuda::compile(device, source_of(kernel.source));
  Handle function = viewbridge::cuda::function_in(module, gpu::kernel_name);
  constexpr int most_dynamic_shared_bytes = 8;
  const viewbridge::cuda::Entry<Handle, int, int> set(driver().library, "cuFuncSetAttribute");
  call(set, function, most_dynamic_shared_bytes, static_cast<int>(kernel.shared_bytes));
  lock.lock();
  return functions[{device, kernel.source}] = function;
}

}  // namespace

gpu::Machine machine_of(std::int32_t device) {
  constexpr int processors = 16;
  constexpr int shared_bytes_per_block = 97;
  constexpr int shared_bytes_per_processor = 81;
  constexpr int warp_threads = 10;
  return {attribute_of(device, processors), attribute_of(device, shared_bytes_per_block),
          attribute_of(device, shared_bytes_per_processor), attribute_of(device, warp_threads)};
}

viewbridge::cuda::Source source_of(std::string text) {
  return {std::move(text), {"--std=c++17", "--fmad=false", "--device-as-default-execution-space"}};
}

DeviceCode::DeviceCode(std::int32_t device, gpu::Kernel kernel) : kernel_(std::move(kernel)) {
  function_ = function_for(device, kernel_);
  kernel_.constants.resize(kernel_.constants.size() + 16);
  call(driver().allocate, &constants_, kernel_.constants.size());
  call(driver().copy, constants_, kernel_.constants.data(), kernel_.constants.size());
  call(driver().wait_for_stream, nullptr);
  kernel_.source = std::string();
  kernel_.constants = Bytes();
}

void DeviceCode::launch(const Queue& queue, Indices& words, Index rows, int* fault) {
  const gpu::Tile& tile = kernel_.tile;
  if (kernel_.parts.empty()) return;
  const Index most_parts = *std::max_element(kernel_.parts.begin(), kernel_.parts.end());
  Index batch = std::min(gpu::divide_up(rows, tile.rows), INT32_MAX / most_parts);
  gpu::Launch launch{static_cast<const char*>(constants_), nullptr, fault, 0, rows, 0, 1};
  if (kernel_.scratch_bytes != 0) {
    batch = std::clamp<Index>(most_scratch_bytes / kernel_.scratch_bytes, 1, batch);
    static void* temporary = nullptr;
    if (temporary == nullptr) call(driver().allocate, &temporary, most_scratch_bytes);
    launch.scratch = static_cast<char*>(temporary);
  }
  void* parameters[] = {&launch, words.data()};
  for (; launch.first_row < rows; launch.first_row += batch * tile.rows) {
    const Index tiles = std::min(batch, gpu::divide_up(rows - launch.first_row, tile.rows));
    for (launch.stage = 0; launch.stage < kernel_.parts.size(); ++launch.stage) {
      launch.parts = static_cast<unsigned>(kernel_.parts[launch.stage]);
      call(driver().launch, function_, static_cast<unsigned>(tiles * launch.parts), 1U, 1U,
           static_cast<unsigned>(tile.threads), 1U, 1U, static_cast<unsigned>(kernel_.shared_bytes),
           queue.stream, parameters, nullptr);
    }
  }
}

}  // namespace viewbridge::network::cuda
