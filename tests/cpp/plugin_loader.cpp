#include <dlfcn.h>

#include <cstdio>

int main(int /*argc*/, char** argv) {
  void* first = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  void* second = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL);
  if (first == nullptr || second == nullptr) {
    std::puts(dlerror());
    return 1;
  }
  using Run = int (*)(void*);
  const int status = reinterpret_cast<Run>(dlsym(first, "run_plugin"))(dlsym(second, "run_plugin"));
  dlclose(first);
  dlclose(second);
  return status;
}
