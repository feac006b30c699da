#include <dlfcn.h>

#include <cstdio>

int main(int /*argc*/, char** argv) {
  void* plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (plugin == nullptr) {
    std::puts(dlerror());
    return 1;
  }
  const int status = reinterpret_cast<int (*)()>(dlsym(plugin, "run_plugin"))();
  dlclose(plugin);
  return status;
}
