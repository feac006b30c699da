// The cost of calling Python with four Views, beside the glue that hosts write by hand.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <Kokkos_Core.hpp>
#include <array>
#include <cstdio>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <vector>
#include <viewbridge/viewbridge.hpp>

#include "measure.hpp"

namespace py = pybind11;
namespace vb = viewbridge;

namespace benchmark {

constexpr int levels = 72;

template <class Space>
using Field = Kokkos::View<double**, Kokkos::LayoutRight, Space>;
template <class Space>
using Fields = std::array<Field<Space>, 4>;

/// `count` sets of Views. Each differs from the one before in its address and its extent.
template <class Space>
std::vector<Fields<Space>> make_fields(int columns, int count) {
  std::vector<Fields<Space>> sets(count);
  for (std::size_t index = 0; index < 4; ++index) {
    const Field<Space> whole("field", columns + count - 1, levels);
    Kokkos::deep_copy(whole, 1e-3);
    for (int set = 0; set < count; ++set) {
      sets[set][index] =
          Kokkos::subview(whole, Kokkos::make_pair(set, set + columns - (set % 2)), Kokkos::ALL);
    }
  }
  return sets;
}

template <class View>
py::array wrap_by_hand(const View& view, py::handle base) {
  const auto bytes = [&](int axis) {
    return static_cast<py::ssize_t>(view.stride(axis) * sizeof(double));
  };
  return {py::dtype::of<double>(),
          {static_cast<py::ssize_t>(view.extent(0)), static_cast<py::ssize_t>(view.extent(1))},
          {bytes(0), bytes(1)},
          view.data(),
          base};  // any base keeps pybind11 from copying
}

template <class Space>
void relax(const Field<Space>& field) {
  double* data = field.data();
  Kokkos::parallel_for(
      "relax", Kokkos::RangePolicy<typename Space::execution_space>(0, field.size()),
      KOKKOS_LAMBDA(std::size_t index) { data[index] *= 0.5; });
}

struct Case {
  const char* title;
  std::string callee;
  double target;
  bool with_kernel = false;
  int sets = 1;
  int columns = 1024;
  bool holds_gil = false;
  bool names_instance = false;
};

/// Unless the case holds the GIL, the bridge takes and releases it in every call.
template <class Space>
Run through_bridge(const Case& benchmark) {
  return [benchmark, function = vb::Function("callees", "Bridge." + benchmark.callee),
          sets = make_fields<Space>(benchmark.columns, benchmark.sets),
          next = std::size_t{0}](long calls) mutable {
    const typename Space::execution_space instance;
    std::optional<vb::Gil> gil;
    if (benchmark.holds_gil) gil.emplace();
    for (long call = 0; call < calls; ++call) {
      const auto& [a, b, c, d] = sets[next];
      next = next + 1 < sets.size() ? next + 1 : 0;
      if (benchmark.with_kernel) relax(a);
      if constexpr (std::is_same_v<typename Space::execution_space,
                                   Kokkos::DefaultExecutionSpace>) {
        benchmark.names_instance ? function(instance, a, b, c, d) : function(a, b, c, d);
      } else {
        function(instance, a, b, c, d);  // like the glue, do not wait for the GPU
      }
    }
  };
}

/// The glue holds the GIL throughout, and orders nothing unless it has a kernel.
template <class Space>
Run through_glue(const Case& benchmark) {
  return [benchmark, sets = make_fields<Space>(benchmark.columns, benchmark.sets),
          next = std::size_t{0}](long calls) mutable {
    const vb::Gil gil;
    const py::object function =
        py::module_::import("callees").attr("Glue").attr(benchmark.callee.c_str());
    const py::str base;
    for (long call = 0; call < calls; ++call) {
      const auto& [a, b, c, d] = sets[next];
      next = next + 1 < sets.size() ? next + 1 : 0;
      if (benchmark.with_kernel) {
        relax(a);
        Kokkos::fence();
      }
      function(wrap_by_hand(a, base), wrap_by_hand(b, base), wrap_by_hand(c, base),
               wrap_by_hand(d, base));
      if (benchmark.with_kernel) Kokkos::fence();
    }
  };
}

/// The command line can name a part of a title, to profile those cases alone.
std::string selection;

bool is_selected(const std::string& title) { return title.find(selection) != std::string::npos; }

void report(const Case& benchmark, const Run& glue, const Run& bridge) {
  const auto times = measure({glue, bridge});
  const double ratio = times[0] / times[1];
  std::printf("%-36s %9.2f %9.2f %7.1fx %6.1fx%s\n", benchmark.title, times[0], times[1], ratio,
              benchmark.target, ratio >= benchmark.target ? "" : "  MISSED");
}

template <class Space>
void compare(const Case& benchmark) {
  if (!is_selected(benchmark.title)) return;
  report(benchmark, through_glue<Space>(benchmark), through_bridge<Space>(benchmark));
}

/// The Views go by name, as keyword arguments or in a dict.
void compare_names(const Case& benchmark, bool in_dict) {
  if (!is_selected(benchmark.title)) return;
  const auto fields = make_fields<Kokkos::HostSpace>(benchmark.columns, 1)[0];
  const std::map<std::string, Field<Kokkos::HostSpace>> named{
      {"a", fields[0]}, {"b", fields[1]}, {"c", fields[2]}, {"d", fields[3]}};
  const auto glue = [&](long calls) {
    const vb::Gil gil;
    const py::object function =
        py::module_::import("callees").attr("Glue").attr(benchmark.callee.c_str());
    const py::str base;
    for (long call = 0; call < calls; ++call) {
      const py::dict arrays;
      for (const auto& [name, view] : named) arrays[name.c_str()] = wrap_by_hand(view, base);
      in_dict ? function(arrays) : function(**arrays);
    }
  };
  const vb::Function function("callees", "Bridge." + benchmark.callee);
  report(benchmark, glue, [&](long calls) {
    const Kokkos::DefaultHostExecutionSpace host;
    for (long call = 0; call < calls; ++call) {
      in_dict ? function(host, named)
              : function(host, vb::named("a", fields[0]), vb::named("b", fields[1]),
                         vb::named("c", fields[2]), vb::named("d", fields[3]));
    }
  });
}

/// Times `model` on the fields of a host, beside the call that `peer` makes.
void compare_model(const Case& benchmark, const Run& peer, const vb::Model& model) {
  if (!is_selected(benchmark.title)) return;
  const auto fields = make_fields<Kokkos::HostSpace>(benchmark.columns, 1)[0];
  report(benchmark, peer, [&](long calls) {
    const Kokkos::DefaultHostExecutionSpace host;
    const auto& [a, b, c, d] = fields;
    for (long call = 0; call < calls; ++call) {
      if constexpr (std::is_same_v<Kokkos::DefaultHostExecutionSpace,
                                   Kokkos::DefaultExecutionSpace>) {
        model(a, b, c, d);
      } else {
        model(host, a, b, c, d);
      }
    }
  });
}

void compare_models() {
  using Host = Kokkos::HostSpace;
  const Case numpy{"NumPy function, beside the glue", "empty_numpy", 2};
  compare_model(numpy, through_glue<Host>(numpy), vb::Model("callees:Bridge.empty_numpy"));
  const vb::Model routine(
      [](const Field<Host>&, const Field<Host>&, const Field<Host>&, const Field<Host>&) {});
  compare_model({"C++ routine, beside the NumPy call", "", 4}, through_bridge<Host>(numpy),
                routine);
}

template <class Space>
void compare_sizes(const char* title, const std::string& callee) {
  if (!is_selected(title)) return;
  std::vector<Run> runs;
  for (const int columns : {1, 1024, 262144}) {
    runs.push_back(through_bridge<Space>({title, callee, 0, false, 1, columns}));
  }
  const auto times = measure(runs);
  std::printf("%-36s %9.2f %9.2f %9.2f\n", title, times[0], times[1], times[2]);
}

void run() {
  using Host = Kokkos::HostSpace;
  using Gpu = Kokkos::DefaultExecutionSpace::memory_space;
  constexpr bool has_gpu = !std::is_same_v<Host, Gpu>;
  constexpr int many = 8192;  // far more than the bridge remembers

  std::printf("%-36s %9s %9s %8s %7s\n", "Four Views of 1024 x 72, us a call", "glue", "bridge",
              "ratio", "target");
  compare<Host>({"Host, empty function, NumPy", "empty_numpy", 2});
  compare<Host>({"  the same, GIL held on both sides", "empty_numpy", 2, false, 1, 1024, true});
  compare_names({"Host, named arguments, NumPy", "named_numpy", 1}, false);
  compare_names({"Host, a dict, NumPy", "dict_numpy", 1}, true);
  compare<Host>({"Host, empty function, PyTorch", "empty_torch", 2});
  compare<Host>({"Host, changing Views, NumPy", "empty_numpy", 1, false, many});
  compare<Host>({"Host, changing Views, PyTorch", "empty_torch", 1, false, many});
  if (has_gpu) {
    compare<Gpu>({"GPU, empty function, CuPy", "empty_cupy", 10});
    compare<Gpu>({"GPU, empty function, PyTorch", "empty_gpu_torch", 15});
    compare<Gpu>({"GPU step, CuPy", "add_cupy", 2.5, true});
    compare<Gpu>({"GPU step, PyTorch", "add_gpu_torch", 6, true});
    compare<Gpu>({"GPU, empty, an instance, CuPy", "empty_cupy", 1, false, 1, 1024, false, true});
    compare<Gpu>(
        {"GPU, empty, an instance, PyTorch", "empty_gpu_torch", 1, false, 1, 1024, false, true});
    compare<Gpu>({"GPU step, an instance, CuPy", "add_cupy", 1, true, 1, 1024, false, true});
    compare<Gpu>(
        {"GPU step, an instance, PyTorch", "add_gpu_torch", 1, true, 1, 1024, false, true});
    compare<Gpu>({"GPU, changing Views, CuPy", "empty_cupy", 1, false, many});
    compare<Gpu>({"GPU, changing Views, PyTorch", "empty_gpu_torch", 1, false, many});
  } else {
    std::printf("The GPU cases need Kokkos_ROOT to name a Kokkos with CUDA.\n");
  }

  std::printf("\n%-36s %9s %9s %8s %7s\n", "Through vb::Model, us a call", "peer", "model", "ratio",
              "target");
  compare_models();

  std::printf("\n%-36s %9s %9s %9s\n", "The bridge by size of View, us a call", "576 B", "590 kB",
              "151 MB");
  compare_sizes<Host>("Host, NumPy", "empty_numpy");
  compare_sizes<Host>("Host, PyTorch", "empty_torch");
  if (has_gpu) {
    compare_sizes<Gpu>("GPU, CuPy", "empty_cupy");
    compare_sizes<Gpu>("GPU, PyTorch", "empty_gpu_torch");
  }
}

}  // namespace benchmark

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const vb::Session python;
    if (argc > 1) benchmark::selection = argv[1];
    benchmark::run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
