// Which build of the fused kernels this CPU runs.
#pragma once

namespace viewbridge::linalg::cpu {

/// The tests lower this, to reach the builds for other CPUs.
inline int most_vector_bytes = 64;

/// 64 for AVX-512, 32 for AVX2, and otherwise 16.
int vector_bytes();

}  // namespace viewbridge::linalg::cpu
