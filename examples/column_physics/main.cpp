// A column model whose moist physics is a PyTorch network. docs/column-physics.md is its guide.
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "emulator.hpp"

namespace {

constexpr int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
using Options = std::map<std::string, int>;

Options parse(int argc, char** argv) {
  constexpr bool on_host = std::is_same_v<Field<int>::memory_space, Kokkos::HostSpace>;
  Options options{
      {"--columns", on_host ? 1536 : 86400}, {"--hidden", 1024}, {"--steps", 20}, {"--regrid", 0}};
  for (int index = 1; index < argc; index += 2) {
    const long value = index + 1 < argc ? std::strtol(argv[index + 1], nullptr, 10) : 0;
    if (options.count(argv[index]) == 0 || value <= 0 || value > 10'000'000) {
      throw std::invalid_argument(
          "usage: column_physics [--columns N] [--hidden N] [--steps N] [--regrid EVERY]");
    }
    options[argv[index]] = static_cast<int>(value);
  }
  return options;
}

Atmosphere share_of(int columns, const Ranks& ranks) {
  const auto first_of = [&](long rank) { return static_cast<int>(columns * rank / ranks.size); };
  return {first_of(ranks.rank), first_of(ranks.rank + 1) - first_of(ranks.rank)};
}

/// The root of the squared error, relative to the network in C++.
double error_of(const Emulator& emulator, const Weights& weights, const Atmosphere& air,
                const Ranks& ranks) {
  emulator.run(air);
  const std::vector<double> expected = evaluate(weights, air, ranks);
  const auto heating = on_host(air.heating);
  const auto moistening = on_host(air.moistening);
  double error = 0;
  double size = 0;
  auto next = expected.begin();
  for (int column = 0; column < air.columns; ++column) {
    for (const auto& [field, unit] : {std::pair(heating, 1.0), std::pair(moistening, 1e-5)}) {
      for (int level = 0; level < levels; ++level, ++next) {
        error += std::pow((at(&field(column, 0), level) - *next) / unit, 2);
        size += std::pow(*next / unit, 2);
      }
    }
  }
  return std::sqrt(ranks.sum(error) / ranks.sum(size));
}

/// Of the temperature, which every step's tendencies have gone into.
double variance_of(const Atmosphere& air, const Ranks& ranks) {
  const auto temperature = on_host(air.temperature);
  double sum = 0;
  for (int index = 0; index < air.columns * levels; ++index) {
    sum += std::pow(at(&temperature(index / levels, 0), index % levels) - 250, 2);
  }
  return ranks.sum(sum) / ranks.sum(air.columns * levels);
}

double resident_megabytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / (1 << 20);
}

double idle_seconds(const Emulator& idle, const Atmosphere& air) {
  constexpr int calls = 20;
  // Call 32 is the last audit before 64, so the timed calls are the steady state.
  for (int call = 0; call < 32; ++call) idle.run(air);
  Kokkos::fence();
  const Kokkos::Timer timer;
  for (int call = 0; call < calls; ++call) idle.run(air);
  Kokkos::fence();
  return timer.seconds() / calls;
}

void simulate(const Options& options, const Ranks& ranks) {
  const int columns = options.at("--columns");
  const int steps = options.at("--steps");
  const int regrid = options.at("--regrid");
  const Weights weights = make_weights(options.at("--hidden"));
  const Emulator emulator("Network", weights, ranks);
  const double error = error_of(emulator, weights, share_of(std::min(columns, 64), ranks), ranks);

  Atmosphere air = share_of(columns, ranks);
  emulator.run(air);  // the first call at this size allocates
  Kokkos::fence();
  double settled = 0;
  const Kokkos::Timer timer;
  for (int step = 0; step < steps; ++step) {
    if (regrid != 0 && step % regrid == 0) air = share_of(columns + (step / regrid % 13), ranks);
    emulator.run(air);
    air.advance();
    if (step == steps / 10) settled = resident_megabytes();
  }
  Kokkos::fence();
  const double step_seconds = timer.seconds() / steps;
  const double growth = resident_megabytes() - settled;
  const double variance = variance_of(air, ranks);
  const double touched = ranks.sum(air.touched_padding());
  const double bridge_seconds = idle_seconds(Emulator("Idle", weights, ranks), air);

  if (ranks.rank != 0) return;
  std::printf("ranks: %d\n", ranks.size);
  std::printf("error against C++: %.2e\n", error);
  std::printf("temperature variance: %.10g\n", variance);
  std::printf("padding touched: %.0f\n", touched);
  std::printf("traps still on: %d\n", fegetexcept() == traps ? 1 : 0);
  std::printf("memory growth, MB: %.2f\n", growth);
  std::printf("step, us: %.1f\n", step_seconds * 1e6);
  std::printf("bridge, us: %.1f\n", bridge_seconds * 1e6);
  std::printf("bridge, %% of a step: %.2f\n", 100 * bridge_seconds / step_seconds);
}

}  // namespace

int main(int argc, char** argv) {
  Ranks ranks;
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    feenableexcept(traps);
    simulate(parse(argc, argv), ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    ranks.abort();
    return 1;
  }
  ranks.finalize();
  return 0;
}
