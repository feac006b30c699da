// Each argument is a library to load, or a step for the latest one to run.
#include <dlfcn.h>

#include <cstdio>
#include <string_view>
#include <vector>

int main(int argc, char** argv) {
  std::vector<void*> libraries;
  for (int index = 1; index < argc; ++index) {
    const std::string_view argument = argv[index];
    if (argument.size() > 3 && argument.substr(argument.size() - 3) == ".so") {
      libraries.push_back(dlopen(argv[index], RTLD_NOW | RTLD_LOCAL));
      if (libraries.back() != nullptr) continue;
      std::fprintf(stderr, "error: %s\n", dlerror());
      return 1;
    }
    reinterpret_cast<void (*)(const char*)>(dlsym(libraries.back(), "run_step"))(argv[index]);
  }
  for (void* library : libraries) dlclose(library);
}
