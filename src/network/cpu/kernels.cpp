#include "network/cpu/kernels.hpp"

namespace viewbridge::network::cpu {

const Kernels& choose_kernels([[maybe_unused]] int most_bytes) {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (most_bytes >= 64 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return kernels_of_width<64>();
  }
  if (most_bytes >= 32 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return kernels_of_width<32>();
  }
#endif
  return kernels_of_width<16>();
}

}  // namespace viewbridge::network::cpu
