#include "device/hip/driver.hpp"

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "device/drivers/run_time_compiler.hpp"
#include "device/hip/runtime.hpp"
#include "device/order/stream_scope.hpp"

namespace viewbridge::hip {
namespace {

/// The one beside the runtime, since their versions must match.
const core::RunTimeCompiler* find_hiprtc() {
  static const core::RunTimeCompiler* const found = []() -> core::RunTimeCompiler* {
    Dl_info loaded{};
    dladdr(reinterpret_cast<void*>(runtime().get_device.function), &loaded);
    const std::filesystem::path path(loaded.dli_fname);
    std::string name = path.filename();
    name = "libhiprtc" + name.substr(name.find(".so"));
    void* const library = dlopen((path.parent_path() / name).c_str(), RTLD_LAZY);
    return library != nullptr ? new core::RunTimeCompiler(library, "hiprtc", "Code") : nullptr;
  }();
  return found;
}

std::int64_t attribute_of(std::int32_t device, int attribute) {
  int value = 0;
  call(runtime().device_attribute, &value, attribute, device);
  return value;
}

class HipDriver final : public core::GpuDriver {
 public:
  void wait(std::int32_t device, void* queue) override {
    const OnDevice scope(device);
    core::run_unlocked([&] { call(runtime().wait_for_stream, queue); }, core::device_blocker);
  }

  void order(std::int32_t device, void* later, void* earlier) override {
    const OnDevice scope(device);
    Handle event = nullptr;
    call(runtime().create_event, &event, event_without_timing);
    const std::unique_ptr<void, int (*)(Handle)> owner(event, runtime().destroy_event.function);
    call(runtime().record_event, event, earlier);
    call(runtime().stream_wait, later, event, 0U);
  }

  void refuse_capture(void* queue) override {
    int status = 0;
    call(runtime().is_capturing, queue, &status);
    if (status == 0) return;
    throw core::Refusal(
        "the instance is being captured into a HIP graph, and only CUDA's can hold a call. Call "
        "outside of the capture.");
  }

  std::optional<core::Location> locate(const void* data) override {
    PointerAttributes found{};
    if (runtime().pointer_attributes.function(&found, data) != 0) {
      runtime().take_last_error.function();
      return {};
    }
    if (found.is_managed != 0 || found.type == managed_type) {
      return core::Location{VB_HIP_MANAGED_SPACE, found.device};
    }
    if (found.type == device_type) return core::Location{VB_HIP_SPACE, found.device};
    if (found.type == pinned_type) return core::Location{VB_HIP_HOST_PINNED_SPACE, found.device};
    return {};
  }

  bool has_compiler() override { return find_hiprtc() != nullptr; }

  vb_gpu describe(const core::Place& place) override {
    constexpr std::int64_t parameter_bytes = 4096;
    return {place.device, attribute_of(place.device, processors_attribute),
            attribute_of(place.device, shared_bytes_attribute),
            attribute_of(place.device, warp_threads_attribute), parameter_bytes};
  }

 private:
  void* compile(const core::Place& place, const core::KernelSource& source) override {
    DeviceProperties properties{};
    call(runtime().device_properties, &properties, place.device);
    // The runtime may load it lazily, so it lasts as long as the module.
    const auto& code = *new std::string(machine_code(source, properties.architecture));
    const OnDevice scope(place.device);
    Handle module = nullptr;
    call(runtime().load_module, &module, code.data());
    Handle function = nullptr;
    call(runtime().find_function, &function, module, source.name.c_str());
    return function;
  }

  void submit(const core::Place& place, const vb_launch& launch) override {
    std::vector<void*> parameters(launch.parameter_count);
    for (std::size_t which = 0; which < parameters.size(); ++which) {
      parameters[which] = const_cast<char*>(launch.parameters[which].data);
    }
    const OnDevice scope(place.device);
    call(runtime().launch, launch.kernel, launch.blocks, launch.layers, 1U, launch.threads, 1U, 1U,
         launch.shared_bytes, core::stream_on(place), parameters.data(), nullptr);
  }
};

}  // namespace

core::GpuDriver* find_driver() {
  static auto* const driver = new HipDriver;  // never destroyed, since arrays may die during exit
  return find_runtime() != nullptr ? driver : nullptr;
}

std::string machine_code(const core::KernelSource& source, const std::string& architecture) {
  load_runtime();
  core::compiling_driver_for({nullptr, VB_HIP_SPACE, 0});
  // The second bound counts blocks on CUDA, but waves here, where it would starve them of
  // registers.
  constexpr const char* prelude =
      "#undef __launch_bounds__\n"
      "#define __launch_bounds__(threads, ...) "
      "__attribute__((amdgpu_flat_work_group_size(1, threads)))\n";
  return find_hiprtc()->machine_code(
      prelude + source.text,
      {"-std=c++17", "-O3", "-ffp-contract=off", "-fno-gpu-flush-denormals-to-zero",
       "-fhip-fp32-correctly-rounded-divide-sqrt", "--offload-arch=" + architecture});
}

}  // namespace viewbridge::hip
