#include "network/cpu/kernels.hpp"

#include "array/vector_width.hpp"

namespace viewbridge::network::cpu {

const Kernels& choose_kernels() {
#ifdef __x86_64__
  if (core::vector_bytes() == 64) return kernels_of_width<64>();
  if (core::vector_bytes() == 32) return kernels_of_width<32>();
#endif
  return kernels_of_width<16>();
}

}  // namespace viewbridge::network::cpu
