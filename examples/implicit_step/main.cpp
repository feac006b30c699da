// Stiff chemistry in every cell. A network gives the rates, and each backward Euler step is solved
// by Newton's method with the network's Jacobian, all inside one kernel.
//
//   implicit_step [retrained.onnx]
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdio>
#include <exception>

#include "Rates.hpp"

using Amounts = Kokkos::View<double* [2]>;
using Kokkos::ALL;
using Kokkos::subview;

constexpr int cells = 1000;
constexpr int most_iterations = 20;
constexpr double dt = 0.1;  // about a hundred times what an explicit step could take

/// Solves next = now + dt * rates(next), and gives the most iterations that a cell took.
int step(const Rates& net, const Amounts& now, const Amounts& next) {
  const auto solve = KOKKOS_LAMBDA(int i, int& most) {
    double x[2] = {now(i, 0), now(i, 1)};
    int iterations = 0;
    for (double change = 1; change > 1e-20 && iterations < most_iterations; ++iterations) {
      double rate[2];
      double slope[2][2];
      net.jacobian(x, rate, slope);
      const double r0 = x[0] - now(i, 0) - dt * rate[0];
      const double r1 = x[1] - now(i, 1) - dt * rate[1];
      const double a = 1 - dt * slope[0][0], b = -dt * slope[0][1];
      const double c = -dt * slope[1][0], d = 1 - dt * slope[1][1];
      const double d0 = (d * r0 - b * r1) / (a * d - b * c);
      const double d1 = (a * r1 - c * r0) / (a * d - b * c);
      x[0] -= d0;
      x[1] -= d1;
      change = d0 * d0 + d1 * d1;
    }
    next(i, 0) = x[0];
    next(i, 1) = x[1];
    most = iterations > most ? iterations : most;
  };
  int most = 0;
  Kokkos::parallel_reduce("implicit step", cells, solve, Kokkos::Max<int>(most));
  return most;
}

/// Puts the solution back into the equation, with a plain call of the network.
double largest_residual(const Rates& net, const Amounts& x, const Amounts& before) {
  const Amounts rates("rates", cells);
  Kokkos::parallel_for(
      "rates", cells, KOKKOS_LAMBDA(int i) { net(subview(x, i, ALL), subview(rates, i, ALL)); });
  const auto measure = KOKKOS_LAMBDA(int i, double& largest) {
    for (int k = 0; k < 2; ++k) {
      largest = fmax(largest, fabs(x(i, k) - before(i, k) - dt * rates(i, k)));
    }
  };
  double largest = 0;
  Kokkos::parallel_reduce("residual", cells, measure, Kokkos::Max<double>(largest));
  return largest;
}

void simulate(const Rates& net) {
  const Amounts now("now", cells);
  const Amounts next("next", cells);
  Kokkos::parallel_for(
      "start", cells, KOKKOS_LAMBDA(int i) { now(i, 0) = 0.3 + 0.7 * i / (cells - 1); });
  std::puts("time  iterations  residual  A in the last cell");
  for (int n = 1; n <= 5; ++n) {
    const int iterations = step(net, now, next);
    const double residual = largest_residual(net, next, now);
    Kokkos::deep_copy(now, next);
    double last = 0;
    Kokkos::deep_copy(last, subview(now, cells - 1, 0));
    std::printf("%4.1f  %10d  %8.0e  %.6f\n", n * dt, iterations, residual, last);
  }
}

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Rates net = argc > 1 ? Rates(argv[1]) : Rates();
  simulate(net);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
