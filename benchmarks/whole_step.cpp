// What a whole step of an emulator costs on a GPU, by each way of running the same network.
//
// The fields are the host's: doubles, in padded rows. A step is one small kernel of the host's, and
// the model. An argument selects the networks whose name has it.
#include <cuda_runtime.h>
#include <pybind11/pybind11.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_Random.hpp>
#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <string>
#include <vector>
#include <viewbridge/viewbridge.hpp>

namespace py = pybind11;
namespace vb = viewbridge;

namespace benchmark {

using Field = Kokkos::View<double**, Kokkos::LayoutStride>;
using Clock = std::chrono::steady_clock;

struct Case {
  std::string network;
  std::array<int, 5> widths;  // of three inputs and two outputs
  std::vector<int> rows;      // the graph has its targets at the first, for the two small networks
};

/// One row of the report.
struct Way {
  std::string title;
  std::function<void(int)> run;  // that many steps
  double microseconds = 0;
};

Kokkos::Cuda own_instance() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return Kokkos::Cuda(stream);
}

Field make_field(int rows, int width) {
  const int padded = width < 16 ? width : (width + 15) / 16 * 16;
  const Kokkos::View<double**, Kokkos::LayoutRight> whole("field", rows, padded);
  Kokkos::fill_random(whole, Kokkos::Random_XorShift64_Pool<>(width), -1.0, 1.0);
  return Kokkos::subview(whole, Kokkos::ALL, Kokkos::make_pair(0, width));
}

void negate(const Kokkos::Cuda& exec, const Kokkos::View<float*>& state) {
  Kokkos::parallel_for(
      "negate", Kokkos::RangePolicy<>(exec, 0, state.size()),
      KOKKOS_LAMBDA(int index) { state(index) = -state(index); });
}

__global__ void spin(long cycles) {
  for (const long start = clock64(); clock64() - start < cycles;) {
  }
}

double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

/// The median of each. They take turns, so that noise hits all alike.
void measure(std::vector<Way>& ways) {
  constexpr int rounds = 21;
  constexpr int steps = 20;
  std::vector<std::vector<double>> samples(ways.size());
  for (int round = -1; round < rounds; ++round) {
    for (std::size_t index = 0; index < ways.size(); ++index) {
      Kokkos::fence();
      const Clock::time_point start = Clock::now();
      ways[index].run(steps);
      Kokkos::fence();
      if (round >= 0) samples[index].push_back(microseconds_since(start) / steps);
    }
  }
  for (std::size_t index = 0; index < ways.size(); ++index) {
    std::sort(samples[index].begin(), samples[index].end());
    ways[index].microseconds = samples[index][rounds / 2];
  }
}

void report_target(const char* title, double value, bool is_met) {
  std::printf("  %-48s %9.2f%s\n", title, value, is_met ? "" : "  MISSED");
}

/// Median milliseconds until one step has ended, once the host has waited about 100 for a kernel.
/// With `is_beside`, another stream runs that kernel again meanwhile. `skipped` steps come first.
double after_long_wait(const Kokkos::Cuda& exec, const Way& way, bool is_beside, int skipped = 0) {
  constexpr long cycles = 200'000'000;
  const Kokkos::Cuda other = own_instance();
  std::array<double, 5> times{};
  for (double& time : times) {
    if (!is_beside || &time == times.data()) spin<<<1, 1, 0, other.cuda_stream()>>>(cycles);
    Kokkos::fence();
    if (is_beside) spin<<<1, 1, 0, other.cuda_stream()>>>(cycles);
    if (skipped != 0) way.run(skipped);
    exec.fence();
    const Clock::time_point start = Clock::now();
    way.run(1);
    exec.fence();
    time = microseconds_since(start) / 1e3;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void compare(const Kokkos::Cuda& exec, const Case& benchmark, int rows) {
  std::array<Field, 5> fields;
  double bytes = 0;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    fields[index] = make_field(rows, benchmark.widths[index]);
    bytes += static_cast<double>(fields[index].size() * sizeof(double));
  }
  const Field &a = fields[0], &b = fields[1], &c = fields[2], &p = fields[3], &q = fields[4];
  const Kokkos::View<float*> state("state", 1024);
  const auto stream = reinterpret_cast<std::uintptr_t>(exec.cuda_stream());
  const auto step =
      vb::Function("whole_step", "Step").call<vb::Object>(benchmark.network, stream, a, b, c, p, q);

  const auto by_hand = [&](const char* way) {
    return [&, way](int count) {
      const vb::Gil gil;
      py::handle(step.get()).attr("repeat")(way, count, py::cpp_function([&] {
                                              negate(exec, state);
                                            }));
    };
  };
  /// For a vb::Function or a vb::Model.
  const auto through = [&](auto model, auto... instance) {
    return [&, model, instance...](int count) {
      for (int call = 0; call < count; ++call) {
        negate(exec, state);
        model(instance..., vb::in(a), vb::in(b), vb::in(c), vb::out(p), vb::out(q));
      }
    };
  };
  const auto file = vb::Function(step, "exported_file").call<std::string>();
  enum : std::uint8_t { eager, hand_graph, whole_device, in_place, staged, graphed };
  std::vector<Way> ways{
      {"PyTorch by hand", by_hand("eager")},
      {"PyTorch by hand, as a CUDA graph", by_hand("graph")},
      {"takes(dtype=), in place, with no instance", through(vb::Function(step, "staged_in_place"))},
      {"takes(dtype=), in place", through(vb::Function(step, "staged_in_place"), exec)},
      {"takes(dtype=), returning", through(vb::Function(step, "staged"), exec)},
      {"takes(dtype=, graph=True)", through(vb::Function(step, "graphed"), exec)},
      {"An exported file", through(vb::Model(file), exec)}};
  measure(ways);

  const double operations = 2.0 * rows * vb::Function(step, "weight_count").call<double>();
  std::printf("\n%s, %d rows: us a step\n", benchmark.network.c_str(), rows);
  for (const Way& way : ways) std::printf("  %-48s %9.1f\n", way.title.c_str(), way.microseconds);
  std::printf("  %-48s %9.1f\n", "Floor, at an H100's 60 TFLOP/s or 3 TB/s",
              std::max(operations / 60e6, bytes / 3e6));

  const auto ratio = [&](int one, int other) {
    return ways[one].microseconds / ways[other].microseconds;
  };
  report_target("Returning / by hand (target 1 or less)", ratio(staged, eager),
                ratio(staged, eager) <= 1);
  report_target("In place / by hand (target 1 or less)", ratio(in_place, eager),
                ratio(in_place, eager) <= 1);
  if (rows != benchmark.rows[0] || benchmark.network == "climsim") return;
  report_target("No instance / graph=True (target 5 or more)", ratio(whole_device, graphed),
                ratio(whole_device, graphed) >= 5);
  report_target("graph=True / graph by hand (target 1.1 or less)", ratio(graphed, hand_graph),
                ratio(graphed, hand_graph) <= 1.1);
  const double beside = after_long_wait(exec, ways[staged], true);
  report_target("ms beside a 100 ms kernel (target 1 or less)", beside, beside <= 1);
  // The first step after a long wait finds the processor's caches cold.
  report_target("  the same by hand", after_long_wait(exec, ways[eager], true), true);
  report_target("  the same with no kernel beside it", after_long_wait(exec, ways[staged], false),
                true);
  report_target("  the fourth step beside it", after_long_wait(exec, ways[staged], true, 3), true);
}

void run(const std::string& selection) {
  const std::vector<Case> cases{{"pointwise", {3, 3, 2, 3, 1}, {16'384, 1'048'576}},
                                {"column", {30, 30, 1, 30, 118}, {1'536, 21'600, 86'400}},
                                {"climsim", {60, 60, 4, 60, 68}, {1'536, 21'600}}};
  const Kokkos::Cuda exec = own_instance();
  for (const Case& benchmark : cases) {
    if (benchmark.network.find(selection) == std::string::npos) continue;
    for (const int rows : benchmark.rows) compare(exec, benchmark, rows);
  }
}

}  // namespace benchmark

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const vb::Session python;
  benchmark::run(argc > 1 ? argv[1] : "");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
