// A column model whose moist physics is a PyTorch network, and then that network as an ONNX file.
// docs/column-physics.md is its guide.
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "emulator.hpp"

namespace {

constexpr int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
constexpr int most_compared_columns = 1536;  // a GPU's share would be slow on the CPU

struct Options {
  std::map<std::string, int> numbers;
  std::string file;
};

Options parse(int argc, char** argv) {
  constexpr bool on_host = std::is_same_v<Field<int>::memory_space, Kokkos::HostSpace>;
  Options options;
  options.numbers = {
      {"--columns", on_host ? 1536 : 86400}, {"--hidden", 1024}, {"--steps", 20}, {"--regrid", 0}};
  for (int index = 1; index < argc; index += 2) {
    if (index + 1 < argc && std::strcmp(argv[index], "--file") == 0) {
      options.file = argv[index + 1];
      continue;
    }
    const long value = index + 1 < argc ? std::strtol(argv[index + 1], nullptr, 10) : 0;
    if (options.numbers.count(argv[index]) == 0 || value <= 0 || value > 10'000'000) {
      throw std::invalid_argument(
          "usage: column_physics [--columns N] [--hidden N] [--steps N] [--regrid EVERY] [--file "
          "ONNX]");
    }
    options.numbers[argv[index]] = static_cast<int>(value);
  }
  return options;
}

int first_of(int columns, long part, int parts) { return static_cast<int>(columns * part / parts); }

Atmosphere part_of(int columns, int part, int parts) {
  const int first = first_of(columns, part, parts);
  return {first, first_of(columns, part + 1, parts) - first};
}

Atmosphere share_of(int columns, const Ranks& ranks) {
  return part_of(columns, ranks.rank, ranks.size);
}

/// The root of the squared error of the tendencies in `air`, relative to the network in C++.
double error_of(const Mirror& air, const Weights& weights, const Ranks& ranks) {
  const std::vector<double> found = air.tendencies();
  const std::vector<double> expected = evaluate(weights, air);
  double error = 0;
  double size = 0;
  for (std::size_t index = 0; index < found.size(); ++index) {
    const double unit = (index / levels) % 2 == 0 ? 1 : 1e-5;
    error += std::pow((found[index] - expected[index]) / unit, 2);
    size += std::pow(expected[index] / unit, 2);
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

template <class Air>
double seconds_a_call(const Emulator& emulator, const Air& air, int untimed_calls, int calls) {
  for (int call = 0; call < untimed_calls; ++call) emulator.run(air);
  Kokkos::fence();
  const Kokkos::Timer timer;
  for (int call = 0; call < calls; ++call) emulator.run(air);
  Kokkos::fence();
  return timer.seconds() / calls;
}

/// The bits of this rank's tendencies, when it runs its columns in that many parts.
template <class Air>
std::vector<std::uint64_t> bits_of(const Emulator& file, int columns, int parts,
                                   const Ranks& ranks) {
  std::vector<std::uint64_t> bits;
  for (int part = 0; part < parts; ++part) {
    const Air air(part_of(columns, (ranks.rank * parts) + part, ranks.size * parts));
    file.run(air);
    for (const double value : Mirror(air).tendencies()) {
      std::memcpy(&bits.emplace_back(), &value, sizeof(value));
    }
  }
  return bits;
}

/// The file runs where the fields are, and again on the CPU in seven parts.
void check_file(const Emulator& file, const Weights& weights, int columns, const Ranks& ranks) {
  const Atmosphere sample(share_of(std::min(columns, 64), ranks));
  file.run(sample);
  const double error = error_of(Mirror(sample), weights, ranks);
  const double seconds = seconds_a_call(file, Atmosphere(share_of(columns, ranks)), 1, 5);

  const int compared = std::min(columns, most_compared_columns * ranks.size);
  const std::vector<std::uint64_t> bits = bits_of<Atmosphere>(file, compared, 1, ranks);
  const bool is_same = ranks.sum(bits == bits_of<Mirror>(file, compared, 7, ranks) ? 0 : 1) == 0;
  double checksum = 0;  // of small integers, so that its order cannot matter
  for (const std::uint64_t word : bits) checksum += static_cast<double>(word % 1'000'003);
  checksum = ranks.sum(checksum);

  if (ranks.rank == 0) {
    std::printf("native error against C++: %.2e\n", error);
    std::printf("native call, us: %.1f\n", seconds * 1e6);
    std::printf("native bits equal in 1 and 7 parts: %d\n", is_same ? 1 : 0);
    std::printf("native checksum: %.0f\n", checksum);
  }
  if (!is_same) throw std::runtime_error("column_physics: the two decompositions differ.");
}

/// Gives the seconds of a step.
double simulate(const Emulator& emulator, const Weights& weights, const Options& options,
                const Ranks& ranks) {
  const int columns = options.numbers.at("--columns");
  const int steps = options.numbers.at("--steps");
  const int regrid = options.numbers.at("--regrid");
  const Atmosphere sample = share_of(std::min(columns, 64), ranks);
  emulator.run(sample);
  const double error = error_of(Mirror(sample), weights, ranks);

  Atmosphere air = share_of(columns, ranks);
  emulator.run(air);  // the first call at this size allocates
  Kokkos::fence();
  double settled = 0;
  const Kokkos::Timer timer;
  for (int step = 0; step < steps; ++step) {
    if (regrid != 0 && step % regrid == 0) air = share_of(columns + (step / regrid % 13), ranks);
    emulator.run(air);
    air.advance(ranks.sum(air.total_heating()) / ranks.sum(air.columns * levels));
    if (step == steps / 10) settled = resident_megabytes();
  }
  Kokkos::fence();
  const double step_seconds = timer.seconds() / steps;
  const double growth = resident_megabytes() - settled;
  const double variance = variance_of(air, ranks);
  const double touched = ranks.sum(air.touched_padding());

  if (ranks.rank == 0) {
    std::printf("ranks: %d\n", ranks.size);
    std::printf("error against C++: %.2e\n", error);
    std::printf("temperature variance: %.10g\n", variance);
    std::printf("padding touched: %.0f\n", touched);
    std::printf("traps still on: %d\n", fegetexcept() == traps ? 1 : 0);
    std::printf("memory growth, MB: %.2f\n", growth);
    std::printf("step, us: %.1f\n", step_seconds * 1e6);
  }
  return step_seconds;
}

void run(const Options& options, const Ranks& ranks) {
  const int columns = options.numbers.at("--columns");
  const Weights weights = make_weights(options.numbers.at("--hidden"));
  if (!options.file.empty()) {
    const Emulator file(options.file);
    simulate(file, weights, options, ranks);
    return check_file(file, weights, columns, ranks);
  }
  set_up_python(weights, ranks);
  const Emulator python("physics:network.step");
  const double step_seconds = simulate(python, weights, options, ranks);
  const Atmosphere air = share_of(columns, ranks);
  const double python_seconds = seconds_a_call(python, air, 1, 5);
  // Call 32 is the last audit before 64, so the timed calls are the steady state.
  const double bridge_seconds = seconds_a_call(Emulator("physics:idle"), air, 32, 20);
  if (ranks.rank == 0) {
    std::printf("bridge, us: %.1f\n", bridge_seconds * 1e6);
    std::printf("bridge, %% of a step: %.2f\n", 100 * bridge_seconds / step_seconds);
    std::printf("call in Python, us: %.1f\n", python_seconds * 1e6);
  }
  Emulator("physics:network.export").run(Atmosphere(0, 4));
  check_file(Emulator("column_physics.onnx"), weights, columns, ranks);
}

}  // namespace

int main(int argc, char** argv) {
  Ranks ranks;
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    feenableexcept(traps);
    run(parse(argc, argv), ranks);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    ranks.abort();
    return 1;
  }
  ranks.finalize();
  return 0;
}
