// Which build of the vector kernels this processor runs.
#pragma once

namespace viewbridge::core {

/// The tests lower this, to reach the builds for other processors.
extern int most_vector_bytes;

/// 64 for AVX-512, 32 for AVX2, and otherwise 16.
int vector_bytes();

}  // namespace viewbridge::core
