// What a tool adds to an empty kernel on the host, beside its peer.
#include <Kokkos_Core.hpp>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>
#include <viewbridge/viewbridge.hpp>

#include "measure.hpp"

namespace vb = viewbridge;

namespace benchmark {

/// The usual hand-written tool.
namespace map_timer {

using Clock = std::chrono::steady_clock;

struct Entry {
  long calls = 0;
  Clock::duration total{};
  Clock::time_point start;
};

std::map<std::string, Entry> entries;
Entry* current = nullptr;

void begin(const char* name, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  current = &entries[name];
  current->start = Clock::now();
}

void end(std::uint64_t /*id*/) {
  current->total += Clock::now() - current->start;
  ++current->calls;
}

}  // namespace map_timer

void launch(long kernels) {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> made(32);
    for (std::size_t index = 0; index < made.size(); ++index) {
      made[index] = "Simulation::step_" + std::to_string(index);
    }
    return made;
  }();
  const Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace> nothing(0, 0);
  for (long kernel = 0; kernel < kernels; ++kernel) {
    Kokkos::parallel_for(names[kernel % names.size()], nothing, [](int) {});
  }
}

void execute(const char* code) {
  const vb::Gil gil;
  if (PyRun_SimpleString(code) != 0) throw std::runtime_error(code);
}

Run with_python(const char* start, const char* stop) {
  return [start, stop](long kernels) {
    execute(start);
    launch(kernels);
    execute(stop);
  };
}

Run with_native(void (*begin)(const char*, std::uint32_t, std::uint64_t*),
                void (*end)(std::uint64_t)) {
  return [begin, end](long kernels) {
    Kokkos::Tools::Experimental::set_begin_parallel_for_callback(begin);
    Kokkos::Tools::Experimental::set_end_parallel_for_callback(end);
    launch(kernels);
    Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
    Kokkos::Tools::Experimental::set_end_parallel_for_callback(nullptr);
  };
}

/// The same two functions, with their arguments ready.
template <bool HoldsGil>
void call_bare(long pairs) {
  std::optional<vb::Gil> gil(std::in_place);
  PyObject* scope = PyModule_GetDict(PyImport_AddModule("__main__"));
  PyObject* begin = PyDict_GetItemString(scope, "begin");
  PyObject* end = PyDict_GetItemString(scope, "end");
  if (!HoldsGil) gil.reset();
  const auto call = [](PyObject* function, std::size_t count) {
    PyObject* arguments[] = {Py_None, Py_None};
    const PyGILState_STATE state = HoldsGil ? PyGILState_LOCKED : PyGILState_Ensure();
    Py_XDECREF(PyObject_Vectorcall(function, arguments, count, nullptr));
    if (!HoldsGil) PyGILState_Release(state);
  };
  for (long pair = 0; pair < pairs; ++pair) {
    call(begin, 2);
    call(end, 1);
  }
}

void print(const char* title, double peer, double ours, double limit) {
  std::printf("%-52s %7.0f %10.0f %7.2fx %6.1fx%s\n", title, peer * 1e3, ours * 1e3, ours / peer,
              limit, ours <= limit * peer ? "" : "  MISSED");
}

void define_tools() {
  execute(R"(
from viewbridge import tools
def begin(name, devid): return 0
def end(kernid): pass
class Pair(tools.Tool):
    begin_parallel_for, end_parallel_for = staticmethod(begin), staticmethod(end)
pair, timer = Pair(), tools.Timer()
)");
}

void run() {
  const Run pair = with_python("pair.start()", "pair.stop()");
  const Run pair_under_gil = [&](long kernels) {
    const vb::Gil gil;
    pair(kernels);
  };
  const Run elsewhere = with_python("tools.set_profile_event_callback(end)",
                                    "tools.set_profile_event_callback(None)");
  const Run empty_tool =
      with_native([](const char*, std::uint32_t, std::uint64_t*) {}, [](std::uint64_t) {});

  std::printf("\n%-52s %7s %10s %8s %7s\n", "Tools, ns an empty kernel", "peer", "viewbridge",
              "ratio", "limit");
  std::vector<double> times = measure({launch, elsewhere});
  print("A callback in another slot; no tool", times[0], times[1], 1.1);
  times = measure({launch, call_bare<false>, pair, call_bare<true>, pair_under_gil, empty_tool});
  print("Added by a Python pair; two bare calls", times[1], times[2] - times[0], 3);
  print("  with the GIL held on both sides", times[3], times[4] - times[0], 3);
  print("  with the GIL held for the bare calls alone", times[3], times[2] - times[0], 3);
  std::printf("  of which Kokkos adds, for any tool %35.0f\n", (times[5] - times[0]) * 1e3);
  times = measure({with_native(&map_timer::begin, &map_timer::end),
                   with_python("timer.start()", "timer.stop()")});
  print("The built-in timer; a timer with a std::map", times[0], times[1], 1);
}

}  // namespace benchmark

int main(int argc, char** argv) {
  try {
    const vb::Session python;
    // With a tool there from the start, Kokkos fences for none, which would hide what each costs.
    benchmark::define_tools();
    benchmark::execute("pair.start()");
    const Kokkos::ScopeGuard kokkos(argc, argv);
    benchmark::execute("pair.stop()");
    benchmark::run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
