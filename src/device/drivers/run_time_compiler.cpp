#include "device/drivers/run_time_compiler.hpp"

#include <dlfcn.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include "array/blocking.hpp"
#include "device/drivers/kernel_cache.hpp"

namespace viewbridge::core {

template <class... Parameters>
int RunTimeCompiler::call(const std::string& name, Parameters... arguments) const {
  void* const function = dlsym(library_, (prefix_ + name).c_str());
  return reinterpret_cast<int (*)(Parameters...)>(function)(arguments...);
}

std::string RunTimeCompiler::read(const std::string& what, void* program) const {
  std::size_t bytes = 0;
  if (call("Get" + what + "Size", program, &bytes) != 0) return {};
  std::string text(bytes, '\0');
  call("Get" + what, program, text.data());
  return text;
}

std::string RunTimeCompiler::translate(const std::string& text,
                                       const std::vector<std::string>& options) const {
  std::vector<const char*> arguments;
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const char* const* const no_headers = nullptr;
  void* program = nullptr;
  int status =
      call("CreateProgram", &program, text.c_str(), "viewbridge.cu", 0, no_headers, no_headers);
  const auto destroy = [this](void** made) { call("DestroyProgram", made); };
  const std::unique_ptr<void*, decltype(destroy)> owner(&program, destroy);
  run_unlocked([&] {
    if (status != 0) return;
    status = call("CompileProgram", program, static_cast<int>(arguments.size()), arguments.data());
  });
  if (status != 0) {
    throw std::runtime_error(prefix_ + "CompileProgram failed with status " +
                             std::to_string(status) + " for " + options.back() +
                             ". It may be older than the GPU. " + read("ProgramLog", program));
  }
  return read(product_, program);
}

std::string RunTimeCompiler::machine_code(const std::string& text,
                                          const std::vector<std::string>& options) const {
  int major = 0;
  int minor = 0;
  call("Version", &major, &minor);
  std::string recipe = std::to_string(major) + "." + std::to_string(minor);
  for (const std::string& option : options) recipe += " " + option;
  recipe += "\n" + text;
  if (std::optional<std::string> kept = find_in_cache(recipe)) return std::move(*kept);
  std::string code = translate(text, options);
  keep_in_cache(recipe, code);
  return code;
}

}  // namespace viewbridge::core
