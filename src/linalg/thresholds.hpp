// Where one method gives way to another. The tests move these, to reach each with small matrices.
#pragma once

#include <climits>
#include <cstdint>

namespace viewbridge::linalg {

enum class Route : std::uint8_t { fastest, fused, vendor };

struct Thresholds {
  Route route = Route::fastest;
  /// The longest work array that LAPACK can count.
  long long longest_workspace = INT_MAX;
  int most_jacobi_sweeps = 100;
  /// A batch whose stages on a GPU would pass on more is split.
  long long most_handover_bytes = 512 << 20;
  int most_recorded_rotations = 1 << 20;
};

[[gnu::visibility("default")]] extern Thresholds thresholds;

}  // namespace viewbridge::linalg
