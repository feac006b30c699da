#include "network/cuda/device_code.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "array/array.hpp"
#include "device/allocation.hpp"
#include "device/buffer.hpp"
#include "device/cuda/driver.hpp"
#include "device/stream_scope.hpp"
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

vb_array bytes_pattern(Index count) { return core::describe_shape({VB_UINT, 1}, 1, &count); }

/// On a stream of its own, since the call's may be long, or be part of a capture.
core::Kept upload(std::int32_t device, const Bytes& bytes) {
  using viewbridge::cuda::Entry;
  const Entry<Handle*, unsigned> create(driver().library, "cuStreamCreate");
  const Entry<Handle> destroy(driver().library, "cuStreamDestroy_v2");
  core::Allocation memory = core::allocate(bytes_pattern(static_cast<Index>(bytes.size()) + 1),
                                           {nullptr, VB_CUDA_SPACE, device}, "viewbridge::weights");
  constexpr unsigned non_blocking = 1;
  Handle stream = nullptr;
  call(create, &stream, non_blocking);
  const std::unique_ptr<void, int (*)(Handle)> owner(stream, destroy.function);
  call(driver().queue_copy, memory.array.data, bytes.data(), bytes.size(), stream);
  call(driver().wait_for_stream, stream);
  return core::Kept(new core::Boxed<core::Allocation>(std::move(memory)));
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
  constants_ = upload(device, kernel_.constants);
  kernel_.source = std::string();
  kernel_.constants = Bytes();
}

void DeviceCode::launch(std::int32_t device, Indices& words, Index rows, int* fault) {
  const gpu::Tile& tile = kernel_.tile;
  if (kernel_.parts.empty()) return;
  const Index most_parts = *std::max_element(kernel_.parts.begin(), kernel_.parts.end());
  Index batch = std::min(gpu::divide_up(rows, tile.rows), INT32_MAX / most_parts);
  const void* constants = core::Boxed<core::Allocation>::in(constants_.get()).array.data;
  gpu::Launch launch{static_cast<const char*>(constants), nullptr, fault, 0, rows, 0, 1};
  core::Buffer scratch;
  if (kernel_.scratch_bytes != 0) {
    batch = std::clamp<Index>(most_scratch_bytes / kernel_.scratch_bytes, 1, batch);
    scratch = core::take_buffer(bytes_pattern(batch * kernel_.scratch_bytes),
                                {nullptr, VB_CUDA_SPACE, device}, "viewbridge::network_scratch");
    launch.scratch = static_cast<char*>(scratch.array.data);
  }
  Handle stream = core::cuda_stream_on(device);
  if (stream != nullptr && core::cuda::is_capturing(stream)) {
    core::cuda::keep_with_capture(stream, constants_);
  }
  void* parameters[] = {&launch, words.data()};
  for (; launch.first_row < rows; launch.first_row += batch * tile.rows) {
    const Index tiles = std::min(batch, gpu::divide_up(rows - launch.first_row, tile.rows));
    for (launch.stage = 0; launch.stage < kernel_.parts.size(); ++launch.stage) {
      launch.parts = static_cast<unsigned>(kernel_.parts[launch.stage]);
      call(driver().launch, function_, static_cast<unsigned>(tiles * launch.parts), 1U, 1U,
           static_cast<unsigned>(tile.threads), 1U, 1U, static_cast<unsigned>(kernel_.shared_bytes),
           stream, parameters, nullptr);
    }
  }
}

}  // namespace viewbridge::network::cuda
