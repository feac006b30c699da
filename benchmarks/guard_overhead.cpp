// What a guard adds to a step of the column network when nothing falls back. guard.py runs this.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>
#include <viewbridge/kokkos.hpp>

#include "measure.hpp"

namespace vb = viewbridge;

namespace {

constexpr int rows = 21600;
constexpr int inputs = 61;
constexpr int outputs = 148;

/// Doubles, with each column's levels together and padded, as in E3SM.
auto padded_field(const std::string& label, int levels) {
  const Kokkos::View<double**, Kokkos::LayoutRight> whole(label, rows, (levels / 8 * 8) + 8);
  Kokkos::deep_copy(whole, 0.5);
  return Kokkos::subview(whole, Kokkos::ALL, Kokkos::make_pair(0, levels));
}

void compare(const vb::Model& network) {
  const auto x = padded_field("x", inputs);
  const auto y = padded_field("y", outputs);
  const Kokkos::DefaultExecutionSpace space;
  const auto steps_of = [&](const auto& given) -> benchmark::Run {
    return [=, step = given](long count) mutable {
      while (count-- > 0) step(space, vb::in(x), vb::out(y));
    };
  };
  const auto guard = [&] {
    const auto never = [](const auto&... /*arguments*/) { throw std::logic_error("it fell back"); };
    return vb::Guard(network, never).by_row(0);
  };
  const auto then_wait = [&](const auto&... arguments) {
    network(arguments...);
    space.fence();
  };
  const std::vector<std::pair<const char*, benchmark::Run>> cases{
      {"The network alone", steps_of(network)},
      {"The network, and a wait for it", steps_of(then_wait)},
      {"A guard by row", steps_of(guard())},
      {"With routine_fills_out", steps_of(guard().routine_fills_out())},
      {"With that, and bounds on both fields",
       steps_of(guard().routine_fills_out().bounds("x", 0, 1).bounds("y", -1e3, 1e3))}};

  // They take turns, and each figure is the least of its turns, so that noise hits all alike.
  constexpr int turns = 25;
  const long count =
      Kokkos::SpaceAccessibility<Kokkos::HostSpace, decltype(x)::memory_space>::accessible ? 1
                                                                                           : 100;
  std::vector<double> least(cases.size(), 1e9);
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t at = 0; at < cases.size(); ++at)
      least[at] = std::min(
          least[at], benchmark::seconds_for(cases[at].second, count) / static_cast<double>(count));
  }
  std::printf("| %d rows on %s | µs | Added; the target is 10%% |\n|---|---|---|\n", rows,
              space.name());
  for (std::size_t at = 0; at < cases.size(); ++at)
    std::printf("| %s | %.0f | %.1f%% |\n", cases[at].first, 1e6 * least[at],
                100 * ((least[at] / least[0]) - 1));
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (argc != 2) throw std::invalid_argument("usage: guard_overhead column.onnx");
  compare(vb::Model(argv[1]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
