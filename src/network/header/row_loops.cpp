#include "network/header/row_loops.hpp"

#include "array/vector_width.hpp"

namespace viewbridge::network::header {

const vb_row_loops* row_loops() {
#ifdef __x86_64__
  const int bytes = core::vector_bytes();
  if (bytes == 64) return row_loops_of_width<64>();
  if (bytes == 32) return row_loops_of_width<32>();
#endif
  return row_loops_of_width<16>();
}

}  // namespace viewbridge::network::header
