#include "device/cuda/nvrtc.hpp"

#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "device/cuda/driver.hpp"
#include "device/cuda/kernel_cache.hpp"

namespace viewbridge::cuda {

std::string (*find_library)(const char* name) = nullptr;

namespace {

struct Nvrtc {
  void* library;
  Entry<Handle*, const char*, const char*, int, const char* const*, const char* const*> create{
      library, "nvrtcCreateProgram"};
  Entry<int*, int*> version{library, "nvrtcVersion"};
  Entry<Handle*> destroy{library, "nvrtcDestroyProgram"};
  Entry<Handle, int, const char* const*> compile{library, "nvrtcCompileProgram"};
  Entry<Handle, std::size_t*> log_size{library, "nvrtcGetProgramLogSize"};
  Entry<Handle, char*> log{library, "nvrtcGetProgramLog"};
  Entry<Handle, std::size_t*> code_size{library, "nvrtcGetCUBINSize"};
  Entry<Handle, char*> code{library, "nvrtcGetCUBIN"};
};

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
const Nvrtc* find_nvrtc() {
  static std::atomic<bool> searched = false;
  static std::atomic<const Nvrtc*> found = nullptr;
  if (!searched) {
    void* library = open_library();
    const auto lock = core::lock_library();
    if (library != nullptr && found == nullptr) found = new Nvrtc{library};
    searched = true;
  }
  return found;
}

std::string read(const Entry<Handle, std::size_t*>& size, const Entry<Handle, char*>& contents,
                 Handle program) {
  std::size_t bytes = 0;
  if (size.function(program, &bytes) != 0) return {};
  std::string text(bytes, '\0');
  contents.function(program, text.data());
  return text;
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

std::string recipe_of(const Nvrtc& nvrtc, const Source& source) {
  int major = 0;
  int minor = 0;
  nvrtc.version.function(&major, &minor);
  std::string recipe = std::to_string(major) + "." + std::to_string(minor);
  for (const std::string& option : source.options) recipe += " " + option;
  return recipe + "\n" + source.text;
}

std::string translate(const Nvrtc& nvrtc, const Source& source) {
  std::vector<const char*> arguments;
  for (const std::string& option : source.options) arguments.push_back(option.c_str());
  Handle program = nullptr;
  int status =
      nvrtc.create.function(&program, source.text.c_str(), "viewbridge.cu", 0, nullptr, nullptr);
  const std::unique_ptr<Handle, int (*)(Handle*)> owner(&program, nvrtc.destroy.function);
  core::run_unlocked([&] {
    if (status != 0) return;
    status = nvrtc.compile.function(program, static_cast<int>(arguments.size()), arguments.data());
  });
  if (status != 0) {
    throw std::runtime_error("NVRTC failed with status " + std::to_string(status) + " for " +
                             source.options.back() + ". It may be older than the GPU. " +
                             read(nvrtc.log_size, nvrtc.log, program));
  }
  return read(nvrtc.code_size, nvrtc.code, program);
}

}  // namespace

bool has_compiler() { return find_nvrtc() != nullptr; }

std::string machine_code(Source source, const std::string& architecture) {
  const Nvrtc* nvrtc = find_nvrtc();
  if (nvrtc == nullptr) {
    throw core::Refusal(
        "this work on the GPU needs NVRTC (libnvrtc.so), which was not found. Run pip install "
        "nvidia-cuda-nvrtc (nvidia-cuda-nvrtc-cu12 for CUDA 12), or set CUDA_HOME.");
  }
  source.options.push_back("--gpu-architecture=" + architecture);
  const std::string recipe = recipe_of(*nvrtc, source);
  if (std::optional<std::string> kept = find_in_cache(recipe)) return std::move(*kept);
  std::string code = translate(*nvrtc, source);
  keep_in_cache(recipe, code);
  return code;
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
