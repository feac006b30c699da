// An ensemble of the two-scale Lorenz-96 system. Nothing here knows about Python.
//
//   dX[k]/dt = X[k-1] (X[k+1] - X[k-2]) - X[k] + F - U[k],   U[k] = (h c / b) sum of its Y[j]
//   dY[j]/dt = c b Y[j+1] (Y[j-1] - Y[j+2]) - c Y[j] + (h c / b) X[k]
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <random>

namespace lorenz96 {

constexpr int slow_count = 8;
constexpr int fast_per_slow = 32;
constexpr int fast_count = slow_count * fast_per_slow;
constexpr double forcing = 20;      // F
constexpr double strength = 1;      // h
constexpr double space_ratio = 10;  // b
constexpr double time_ratio = 10;   // c
constexpr double exchange = strength * time_ratio / space_ratio;

/// Indexed by member and variable. In the full model, the fast variables follow the slow ones.
using Field = Kokkos::View<double**>;

template <class Kernel>
void for_each_element(const char* label, const Field& field, const Kernel& kernel) {
  const Kokkos::MDRangePolicy<Kokkos::Rank<2>> all({0, 0}, {field.extent(0), field.extent(1)});
  Kokkos::parallel_for(label, all, kernel);
}

KOKKOS_INLINE_FUNCTION double resolved_rate(const Field& state, int member, int k) {
  const auto x = [&](int offset) { return state(member, (k + slow_count + offset) % slow_count); };
  return (x(-1) * (x(1) - x(-2))) - x(0) + forcing;
}

KOKKOS_INLINE_FUNCTION double coupling_at(const Field& state, int member, int k) {
  double sum = 0;
  for (int j = 0; j < fast_per_slow; ++j)
    sum += state(member, slow_count + (k * fast_per_slow) + j);
  return exchange * sum;
}

/// The rates of the slow and the fast variables.
struct FullRate {
  KOKKOS_INLINE_FUNCTION double operator()(const Field& state, int member, int index) const {
    if (index < slow_count) {
      return resolved_rate(state, member, index) - coupling_at(state, member, index);
    }
    const int j = index - slow_count;
    const auto y = [&](int offset) {
      return state(member, slow_count + ((j + fast_count + offset) % fast_count));
    };
    return (time_ratio * ((space_ratio * y(1) * (y(-1) - y(2))) - y(0))) +
           (exchange * state(member, j / fast_per_slow));
  }
};

/// The rates of the slow variables alone, given U.
struct ReducedRate {
  Field coupling;

  KOKKOS_INLINE_FUNCTION double operator()(const Field& state, int member, int k) const {
    return resolved_rate(state, member, k) - coupling(member, k);
  }
};

/// The classical fourth-order Runge-Kutta scheme.
class Integrator {
 public:
  explicit Integrator(const Field& state)
      : state_(state), first_(like(state)), second_(like(state)), sum_(like(state)) {}

  template <class Rate>
  void step(const Rate& rate, double dt) const {
    stage(rate, state_, first_, dt / 2, state_, sum_, dt / 6);
    stage(rate, first_, second_, dt / 2, sum_, sum_, dt / 3);
    stage(rate, second_, first_, dt, sum_, sum_, dt / 3);
    stage(rate, first_, second_, 0, sum_, state_, dt / 6);
  }

  /// Evaluates the rate `at` one point, to give the `next` point and add to the weighted sum.
  template <class Rate>
  void stage(const Rate& rate, const Field& at, const Field& next, double advance,
             const Field& old_sum, const Field& new_sum, double weight) const {
    const Field start = state_;
    for_each_element(
        "lorenz96::stage", start, KOKKOS_LAMBDA(int member, int index) {
          const double slope = rate(at, member, index);
          next(member, index) = start(member, index) + (advance * slope);
          new_sum(member, index) = old_sum(member, index) + (weight * slope);
        });
  }

 private:
  static Field like(const Field& field) { return Field("stage", field.extent(0), field.extent(1)); }

  Field state_;
  Field first_;
  Field second_;
  Field sum_;
};

inline Field random_state(int members, unsigned seed) {
  const Field state("state", members, slow_count + fast_count);
  const auto mirror = Kokkos::create_mirror_view(state);
  std::mt19937 generator(seed);
  std::normal_distribution<double> normal;
  for (int member = 0; member < members; ++member) {
    for (int index = 0; index < slow_count + fast_count; ++index) {
      mirror(member, index) = normal(generator) * (index < slow_count ? 5 : 0.1);
    }
  }
  Kokkos::deep_copy(state, mirror);
  return state;
}

inline auto slow_part(const Field& state) {
  return Kokkos::subview(state, Kokkos::ALL, Kokkos::make_pair(0, slow_count));
}

inline void diagnose_coupling(const Field& state, const Field& coupling) {
  for_each_element(
      "lorenz96::coupling", coupling,
      KOKKOS_LAMBDA(int member, int k) { coupling(member, k) = coupling_at(state, member, k); });
}

/// The root-mean-square error of the slow variables.
inline double error_of(const Field& forecast, const Field& truth) {
  const int count = static_cast<int>(forecast.size());
  double sum = 0;
  Kokkos::parallel_reduce(
      "lorenz96::error", count,
      KOKKOS_LAMBDA(int index, double& partial) {
        const int member = index / slow_count;
        const double difference =
            forecast(member, index % slow_count) - truth(member, index % slow_count);
        partial += difference * difference;
      },
      sum);
  return std::sqrt(sum / count);
}

}  // namespace lorenz96
