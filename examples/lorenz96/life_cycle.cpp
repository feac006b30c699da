// The host of docs/life-cycle.md, whose dear C++ physics a Python model replaces step by step.
#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <stdexcept>
#include <string>
#include <viewbridge/guard.hpp>
#include <viewbridge/recorded.hpp>
#include <viewbridge/shadow.hpp>

#include "adjoint.hpp"
#include "model.hpp"

namespace vb = viewbridge;
using lorenz96::Field;

namespace {

constexpr double dt = 0.005;
constexpr int members = 16;
constexpr int spin_up_steps = 200;
constexpr int steps = 300;

/// Finds the coupling by running the fast variables under the host's slow ones.
class FastPhysics {
 public:
  FastPhysics() : state_(lorenz96::random_state(members, 1996)), integrator_(state_) {
    for (int step = 0; step < spin_up_steps; ++step) advance();
  }

  void operator()(const Field& slow, const Field& coupling) const {
    Kokkos::deep_copy(lorenz96::slow_part(state_), slow);
    advance();
    lorenz96::diagnose_coupling(state_, coupling);
  }

  Field spun_up_slow() const {
    const Field slow("slow", members, lorenz96::slow_count);
    Kokkos::deep_copy(slow, lorenz96::slow_part(state_));
    return slow;
  }

 private:
  void advance() const {
    constexpr int substeps = 4;
    for (int step = 0; step < substeps; ++step)
      integrator_.step(lorenz96::FullRate(), dt / substeps);
  }

  Field state_;
  lorenz96::Integrator integrator_;
};

/// The time loop is the same at every stage.
template <class Physics>
void simulate(const Field& slow, Physics& physics) {
  const lorenz96::ReducedRate rate{Field("coupling", members, lorenz96::slow_count)};
  const lorenz96::Integrator integrator(slow);
  for (int step = 0; step < steps; ++step) {
    physics(vb::in(slow), vb::out(rate.coupling));
    integrator.step(rate, dt);
  }
  const auto last = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), slow);
  std::cout << "final state: " << std::setprecision(17) << last(0, 0) << '\n';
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
  vb::Function("training", "fine_tune")(step, adjoint, on_host ? "cpu" : "cuda");
}

void run(const std::string& stage) {
  if (stage == "tune") return fine_tune();
  const FastPhysics physics;
  if (stage == "physics") {
    const vb::Recorded recorded("physics", physics);
    simulate(physics.spun_up_slow(), recorded);
  } else if (stage == "shadow") {
    vb::Shadow shadow(vb::Function("closure", "predict"), physics);
    simulate(physics.spun_up_slow(), shadow);
    std::cout << shadow.report();
  } else if (stage == "switch") {
    vb::Guard guard(vb::Function("closure", "predict"), physics);
    simulate(physics.spun_up_slow(), guard);
    std::cout << "fallbacks: " << guard.fallbacks() << " of " << guard.calls() << '\n';
  } else {
    throw std::invalid_argument("usage: life_cycle physics|shadow|switch|tune");
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const vb::Session python;
    run(argc == 2 ? argv[1] : "");
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
