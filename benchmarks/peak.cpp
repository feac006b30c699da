// Prints how many float32 multiply-adds one core can do in a microsecond. networks.py builds it.
#include <algorithm>
#include <chrono>
#include <cstdio>

#if defined(__AVX512F__)
constexpr int lanes = 16;
#elif defined(__AVX__)
constexpr int lanes = 8;
#else
constexpr int lanes = 4;
#endif

using Vector __attribute__((vector_size(4 * lanes))) = float;

int main() {
  constexpr int chains = 12;
  constexpr int steps = 200'000;
  volatile float opaque = 0.5F;
  double least = 1e9;
  for (int turn = 0; turn < 500; ++turn) {
    const auto start = std::chrono::steady_clock::now();
    const Vector factor = opaque - Vector{};
    Vector sums[chains];
    for (Vector& sum : sums) sum = opaque - Vector{};
    for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
      for (Vector& sum : sums) sum = sum * factor + factor;
    }
    for (const Vector& sum : sums) opaque = sum[0] / 2;
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
  }
  std::printf("%f\n", double{lanes} * chains * steps / least);
}
