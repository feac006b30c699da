#include "array/vector_width.hpp"

namespace viewbridge::core {

int most_vector_bytes = 64;

int vector_bytes() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (most_vector_bytes >= 64 && __builtin_cpu_supports("avx512f") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return 64;
  }
  if (most_vector_bytes >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return 32;
#endif
  return 16;
}

}  // namespace viewbridge::core
