// NVRTC or hipRTC, whose functions differ only in their names.
#pragma once

#include <string>
#include <vector>

namespace viewbridge::core {

class RunTimeCompiler {
 public:
  /// The names start with `prefix`, and call the machine's code `product`.
  RunTimeCompiler(void* library, const char* prefix, const char* product)
      : library_(library), prefix_(prefix), product_(product) {}

  /// From the cache on disk if it is there. The last option names the architecture.
  std::string machine_code(const std::string& text, const std::vector<std::string>& options) const;

 private:
  template <class... Parameters>
  int call(const std::string& name, Parameters... arguments) const;
  std::string read(const std::string& what, void* program) const;
  std::string translate(const std::string& text, const std::vector<std::string>& options) const;

  void* library_;
  std::string prefix_;
  std::string product_;
};

}  // namespace viewbridge::core
