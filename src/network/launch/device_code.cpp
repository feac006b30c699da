#include "network/launch/device_code.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>

#include "array/array.hpp"
#include "device/copies/copy.hpp"
#include "device/cuda/driver.hpp"
#include "device/memory/allocation.hpp"
#include "device/memory/buffer.hpp"
#include "device/order/stream_scope.hpp"
#include "network/gpu/device/launch.hpp"

namespace viewbridge::network::launch {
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

/// The host waits for it, so that any stream may use it.
core::Kept upload_with_copy(const core::Place& place, const Bytes& bytes) {
  const auto count = static_cast<Index>(bytes.size());
  core::Allocation memory = core::allocate(bytes_pattern(count + 1), place, "viewbridge::weights");
  vb_array to = memory.array;
  vb_array from = bytes_pattern(count);
  to.extents[0] = count;
  from.data = const_cast<void*>(static_cast<const void*>(bytes.data()));
  core::copy(to, from);
  return core::Kept(new core::Boxed<core::Allocation>(std::move(memory)));
}

}  // namespace

gpu::Machine machine_of(const core::Place& place) {
  if (place.space != VB_CUDA_SPACE) {
    const vb_gpu found = core::compiling_driver_for(place).describe(place);
    // A SYCL compiler may take some for itself.
    const Index spare = core::vendor_of(place.space) == core::Vendor::sycl ? 1024 : 0;
    return {found.processors, found.shared_bytes - spare, found.shared_bytes, found.warp_threads};
  }
  const std::int32_t device = place.device;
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

core::KernelSource portable_source_of(std::string text, Index shared_bytes) {
  return {std::move(text),
          "viewbridge::network::device",
          gpu::kernel_name,
          {"viewbridge::network::gpu::Launch", "viewbridge::network::device::Fields"},
          shared_bytes};
}

DeviceCode::DeviceCode(const core::Place& place, gpu::Kernel kernel) : kernel_(std::move(kernel)) {
  if (place.space == VB_CUDA_SPACE) {
    function_ = function_for(place.device, kernel_);
    constants_ = upload(place.device, kernel_.constants);
  } else {
    driver_ = &core::compiling_driver_for(place);
    most_parameter_bytes_ = driver_->describe(place).parameter_bytes;
    function_ =
        driver_->kernel_for(place, portable_source_of(kernel_.source, kernel_.shared_bytes));
    constants_ = upload_with_copy(place, kernel_.constants);
  }
  kernel_.source = std::string();
  kernel_.constants = Bytes();
}

void DeviceCode::launch(const core::Place& place, Indices& words, Index rows, int* fault) {
  const gpu::Tile& tile = kernel_.tile;
  if (kernel_.parts.empty()) return;
  const vb_text fields{reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Index)};
  if (static_cast<Index>(sizeof(gpu::Launch) + fields.length) > most_parameter_bytes_) {
    refuse("expected inputs and outputs whose addresses and strides fit the " +
           std::to_string(most_parameter_bytes_) + " bytes of a kernel's parameters, got " +
           std::to_string(fields.length) + ". Join some of the arrays.");
  }
  const Index most_parts = *std::max_element(kernel_.parts.begin(), kernel_.parts.end());
  Index batch = std::min(gpu::divide_up(rows, tile.rows), INT32_MAX / most_parts);
  const void* constants = core::Boxed<core::Allocation>::in(constants_.get()).array.data;
  gpu::Launch launch{static_cast<const char*>(constants), nullptr, fault, 0, rows, 0, 1};
  core::Buffer scratch;
  if (kernel_.scratch_bytes != 0) {
    batch = std::clamp<Index>(most_scratch_bytes / kernel_.scratch_bytes, 1, batch);
    scratch = core::take_buffer(bytes_pattern(batch * kernel_.scratch_bytes), place,
                                "viewbridge::network_scratch");
    launch.scratch = static_cast<char*>(scratch.array.data);
  }
  Handle stream = core::stream_on(place);
  if (driver_ == nullptr && stream != nullptr && core::cuda::is_capturing(stream)) {
    core::cuda::keep_with_capture(stream, constants_);
  }
  void* parameters[] = {&launch, words.data()};
  for (; launch.first_row < rows; launch.first_row += batch * tile.rows) {
    const Index tiles = std::min(batch, gpu::divide_up(rows - launch.first_row, tile.rows));
    for (launch.stage = 0; launch.stage < kernel_.parts.size(); ++launch.stage) {
      launch.parts = static_cast<unsigned>(kernel_.parts[launch.stage]);
      const core::Grid grid{static_cast<unsigned>(tiles * launch.parts),
                            static_cast<unsigned>(tile.threads),
                            static_cast<unsigned>(kernel_.shared_bytes)};
      if (driver_ != nullptr) {
        driver_->launch(place, function_, grid, {core::bytes_of(launch), fields});
      } else {
        call(driver().launch, function_, grid.blocks, 1U, 1U, grid.threads, 1U, 1U,
             grid.shared_bytes, stream, parameters, nullptr);
      }
    }
  }
}

}  // namespace viewbridge::network::launch
