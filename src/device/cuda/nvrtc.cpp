#include "device/cuda/nvrtc.hpp"

#include <atomic>
#include <cstdlib>
#include <filesystem>

#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "device/cuda/driver.hpp"
#include "device/drivers/run_time_compiler.hpp"

namespace viewbridge::cuda {

std::string (*find_library)(const char* name) = nullptr;

namespace {

/// Where a toolkit has its libraries, for a host whose loader does not look there.
std::vector<std::string> toolkit_folders() {
  std::vector<std::string> folders;
  Dl_info runtime{};
  if (dladdr(dlsym(RTLD_DEFAULT, "cudaMalloc"), &runtime) != 0) {
    folders.push_back(std::filesystem::path(runtime.dli_fname).remove_filename());
  }
  const char* const named = std::getenv("CUDA_HOME");
  const std::string home = named != nullptr ? named : "/usr/local/cuda";
  folders.insert(folders.end(), {home + "/lib64/", home + "/lib/"});
  return folders;
}

void* open_library() {
  const std::string path = find_library != nullptr ? find_library("nvrtc") : "";
  if (void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY)) return library;
  std::vector<std::string> folders = toolkit_folders();
  folders.insert(folders.begin(), "");
  for (const std::string& folder : folders) {
    for (const char* name : {"libnvrtc.so.13", "libnvrtc.so.12"}) {
      if (void* library = dlopen((folder + name).c_str(), RTLD_LAZY)) return library;
    }
  }
  return nullptr;
}

/// Not a static initializer, since the search can let another thread in.
const core::RunTimeCompiler* find_nvrtc() {
  static std::atomic<bool> searched = false;
  static std::atomic<const core::RunTimeCompiler*> found = nullptr;
  if (!searched) {
    void* library = open_library();
    const auto lock = core::lock_library();
    if (library != nullptr && found == nullptr) {
      found = new core::RunTimeCompiler(library, "nvrtc", "CUBIN");
    }
    searched = true;
  }
  return found;
}

std::string architecture_of(std::int32_t device) {
  constexpr int major_attribute = 75;
  constexpr int minor_attribute = 76;
  int major = 0;
  int minor = 0;
  call(driver().device_attribute, &major, major_attribute, device);
  call(driver().device_attribute, &minor, minor_attribute, device);
  return "sm_" + std::to_string(major) + std::to_string(minor);
}

}  // namespace

bool has_compiler() { return find_nvrtc() != nullptr; }

std::string machine_code(Source source, const std::string& architecture) {
  const core::RunTimeCompiler* nvrtc = find_nvrtc();
  if (nvrtc == nullptr) {
    throw core::Refusal(
        "this work on the GPU needs NVRTC (libnvrtc.so), which was not found. Run pip install "
        "nvidia-cuda-nvrtc (nvidia-cuda-nvrtc-cu12 for CUDA 12), or set CUDA_HOME.");
  }
  source.options.push_back("--gpu-architecture=" + architecture);
  return nvrtc->machine_code(source.text, source.options);
}

Handle compile(std::int32_t device, const Source& source) {
  Handle module = nullptr;
  call(driver().load_module, &module, machine_code(source, architecture_of(device)).data());
  return module;
}

Handle function_in(Handle module, const char* name) {
  Handle function = nullptr;
  call(driver().find_function, &function, module, name);
  return function;
}

}  // namespace viewbridge::cuda
