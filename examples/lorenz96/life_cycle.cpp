// The host of docs/life-cycle.md, whose expensive C++ physics a network replaces step by step.
#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>
#include <viewbridge/kokkos.hpp>
#include <viewbridge/ranks.hpp>

#include "adjoint.hpp"
#include "ensemble.hpp"
#include "model.hpp"

namespace vb = viewbridge;
using lorenz96::Ensemble;
using lorenz96::Field;
using Instance = Kokkos::DefaultExecutionSpace;

namespace {

constexpr double dt = 0.01;
constexpr int steps = 100;

/// Finds the coupling by letting the fast variables grow under each member's slow ones.
void fast_physics(const Instance& /*exec*/, const Field& slow, const Field& coupling) {
  constexpr int substeps = 16;
  const Field state("state", slow.extent(0), lorenz96::slow_count + lorenz96::fast_count);
  lorenz96::for_each_element(
      "lorenz96::seed", state, KOKKOS_LAMBDA(int member, int index) {
        state(member, index) =
            index < lorenz96::slow_count ? slow(member, index) : 0.1 * (index % 7 - 3);
      });
  const lorenz96::Integrator integrator(state);
  for (int step = 0; step < substeps; ++step) integrator.step(lorenz96::FullRate(), dt / 4);
  lorenz96::diagnose_coupling(state, coupling);
}

/// The time loop is the same at every stage.
template <class Physics>
void simulate(Ensemble& ensemble, Physics& physics) {
  const Instance exec;  // the default one, on which all of this host's kernels run
  const Field& slow = ensemble.slow;
  const lorenz96::ReducedRate rate{Field("coupling", slow.extent(0), lorenz96::slow_count)};
  const lorenz96::Integrator integrator(slow);
  for (const int end = ensemble.step + steps; ensemble.step < end; ++ensemble.step) {
    vb::set_step(ensemble.step, ensemble.step * dt);
    physics(exec, vb::in(slow), vb::out(rate.coupling));
    integrator.step(rate, dt);
  }
  const double energy = ensemble.energy();
  if (ensemble.rank == 0) std::cout << "final energy: " << std::setprecision(17) << energy << '\n';
}

void record(Ensemble& ensemble) {
  const vb::Recorded physics("physics", fast_physics);
  simulate(ensemble, physics);
  ensemble.save();
}

bool shadow(Ensemble& ensemble, const std::string& model) {
  vb::Shadow physics(vb::Model(model), fast_physics);
  physics.along(1).tolerance(0.2);
  simulate(ensemble, physics);
  const vb::Figures figures = vb::over_ranks(physics.figures(), MPI_COMM_WORLD);
  if (ensemble.rank == 0) {
    std::cout << figures.report();
    figures.save("shadow.txt");
  }
  return figures.passed();
}

void guard(Ensemble& ensemble, const std::string& model) {
  vb::Guard physics(vb::Model(model), fast_physics);
  physics.by_row(0).training_range("range.txt").limit_fallbacks(0.5).record_fallbacks("physics");
  simulate(ensemble, physics);
  const vb::Figures figures = vb::over_ranks(physics.figures(), MPI_COMM_WORLD);
  if (ensemble.rank == 0) std::cout << figures.report();
}

void fine_tune() {
  using lorenz96::Input;
  const auto step = [](const Input& slow, const Input& coupling) {
    return lorenz96::advanced(slow, coupling, dt);
  };
  const auto adjoint = [](const Input& slow, const Input& coupling, const Input& gradient) {
    return lorenz96::advanced_adjoint(slow, coupling, dt, gradient);
  };
  constexpr bool on_host =
      Kokkos::SpaceAccessibility<Kokkos::HostSpace, Field::memory_space>::accessible;
  vb::Model("tuning:fine_tune")(step, adjoint, on_host ? "cpu" : "cuda");
}

/// Gives whether the stage passed.
bool run(std::vector<std::string> words) {
  const bool restarts = !words.empty() && words.back() == "--restart";
  if (restarts) words.pop_back();
  Ensemble ensemble(restarts);
  const auto is = [&](const char* stage, std::size_t count) {
    return words.size() == count && words[0] == stage;
  };
  if (is("shadow", 2)) return shadow(ensemble, words[1]);
  if (is("physics", 1)) {
    record(ensemble);
  } else if (is("guard", 2)) {
    guard(ensemble, words[1]);
  } else if (is("tune", 1)) {
    fine_tune();
  } else {
    throw std::invalid_argument(
        "usage: life_cycle physics|shadow MODEL|guard MODEL|tune [--restart]");
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  bool has_passed = false;
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    has_passed = run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  std::cout << std::flush;  // the launcher may end this rank once another has failed
  MPI_Finalize();
  return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
