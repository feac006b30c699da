// One step of the slow variables as a pure function, and its adjoint.
#pragma once

#include <Kokkos_Core.hpp>

#include "model.hpp"

namespace lorenz96 {

/// Takes a tensor of any layout.
using Input = Kokkos::View<const double**, Kokkos::LayoutStride>;

inline Field copy_of(const Input& input) {
  const Field field("copy", input.extent(0), slow_count);
  Kokkos::deep_copy(field, input);
  return field;
}

inline Field advanced(const Input& slow, const Input& coupling, double dt) {
  const Field next = copy_of(slow);
  Integrator(next).step(ReducedRate{copy_of(coupling)}, dt);
  return next;
}

/// From the gradient of what `advanced` gave, those of `slow` and of `coupling`, side by side.
inline Field advanced_adjoint(const Input& slow, const Input& coupling, double dt,
                              const Input& gradient) {
  const double advances[] = {dt / 2, dt / 2, dt, 0};
  const double weights[] = {dt / 6, dt / 3, dt / 3, dt / 6};
  const ReducedRate rate{copy_of(coupling)};
  const Field points[] = {copy_of(slow), copy_of(slow), copy_of(slow), copy_of(slow)};
  for (int stage = 0; stage < 3; ++stage) {
    const Field at = points[stage];
    const Field next = points[stage + 1];
    const double advance = advances[stage];
    for_each_element(
        "lorenz96::point", at,
        KOKKOS_LAMBDA(int member, int k) { next(member, k) += advance * rate(at, member, k); });
  }

  const Field both("gradients", slow.extent(0), slow_count + slow_count);
  Field later("of the next point", slow.extent(0), slow_count);
  for (int stage = 3; stage >= 0; --stage) {
    const Field at = points[stage];
    const Field of_point("of this point", slow.extent(0), slow_count);
    const double advance = advances[stage];
    const double weight = weights[stage];
    const double direct = stage == 0 ? 1 : 0;
    for_each_element(
        "lorenz96::adjoint", at, KOKKOS_LAMBDA(int member, int k) {
          const auto x = [&](int offset) {
            return at(member, (k + slow_count + offset) % slow_count);
          };
          const auto of_slope = [&](int offset) {
            const int index = (k + slow_count + offset) % slow_count;
            return (weight * gradient(member, index)) + (advance * later(member, index));
          };
          of_point(member, k) = (of_slope(1) * (x(2) - x(-1))) + (of_slope(-1) * x(-2)) -
                                (of_slope(2) * x(1)) - of_slope(0);
          both(member, k) += of_point(member, k) + (direct * gradient(member, k));
          both(member, slow_count + k) -= of_slope(0);
        });
    later = of_point;
  }
  return both;
}

}  // namespace lorenz96
