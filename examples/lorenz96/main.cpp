// Fits a Python emulator to the full Lorenz-96 model, and runs it in place of the fast variables.
#include <Kokkos_Core.hpp>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <viewbridge/viewbridge.hpp>

#include "model.hpp"

namespace vb = viewbridge;
using lorenz96::Field;

namespace {

constexpr double dt = 0.005;
constexpr int substeps = 4;  // the full model needs shorter steps
constexpr int spin_up_steps = 200;
constexpr int training_steps = 300;
constexpr int forecast_steps = 400;
constexpr bool on_host =
    Kokkos::SpaceAccessibility<Kokkos::HostSpace, Field::memory_space>::accessible;

struct Options {
  std::string framework = on_host ? "numpy" : "cupy";
  std::string plot = "lorenz96.png";
  int members = 256;
};

Options parse(int argc, char** argv) {
  Options options;
  bool valid = argc % 2 == 1;
  for (int index = 1; valid && index < argc; index += 2) {
    const std::string name = argv[index];
    const std::string value = argv[index + 1];
    if (name == "--framework") {
      options.framework = value;
      valid = value == "torch" || value == (on_host ? "numpy" : "cupy");
    } else if (name == "--members") {
      valid = !value.empty() && value.size() < 8 &&
              value.find_first_not_of("0123456789") == std::string::npos &&
              (options.members = std::stoi(value)) > 0;
    } else {
      options.plot = value;
      valid = name == "--plot";
    }
  }
  if (valid) return options;
  throw std::invalid_argument(std::string("usage: lorenz96 [--framework ") +
                              (on_host ? "numpy" : "cupy") + "|torch] [--members N] [--plot FILE]");
}

template <class Action>
double seconds_for(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Experiment {
 public:
  explicit Experiment(const Options& options)
      : options_(options), truth_(lorenz96::random_state(options.members, 1996)), full_(truth_) {}

  void spin_up() const {
    repeat("spin-up", spin_up_steps, [&](int /*step*/) { step_full_model(); });
  }

  void train() const {
    const vb::Function observe = emulator("observe");
    const Field coupling = slow_field("coupling");
    repeat("training", training_steps, [&](int /*step*/) {
      step_full_model();
      lorenz96::diagnose_coupling(truth_, coupling);
      observe(vb::in(lorenz96::slow_part(truth_)), vb::in(coupling));
    });
    emulator("fit")();
  }

  void forecast() const {
    const vb::Function predict = emulator("predict");
    const Field emulated = slow_field("emulated");
    const Field bare = slow_field("bare");
    const lorenz96::ReducedRate with_emulator{slow_field("coupling")};
    const lorenz96::ReducedRate without{slow_field("zero")};
    const lorenz96::Integrator emulated_model(emulated);
    const lorenz96::Integrator bare_model(bare);
    Kokkos::deep_copy(emulated, lorenz96::slow_part(truth_));
    Kokkos::deep_copy(bare, emulated);

    // The first calls load the framework's kernels and make its arrays, so they are not timed.
    for (int call = 0; call < 3; ++call) predict(vb::in(emulated), vb::out(with_emulator.coupling));
    const vb::Function take_python_seconds = emulator("take_seconds");
    take_python_seconds();

    // One loop for each model, so that neither is timed with the other's data in the cache.
    const Kokkos::View<double***> history("history", options_.members, lorenz96::slow_count,
                                          forecast_steps);
    const auto saved = [&](int step) {
      return Kokkos::subview(history, Kokkos::ALL, Kokkos::ALL, step);
    };
    double step_seconds = 0;
    double call_seconds = 0;
    repeat("emulated forecast", forecast_steps, [&](int step) {
      step_seconds += seconds_for([&] {
        call_seconds +=
            seconds_for([&] { predict(vb::in(emulated), vb::out(with_emulator.coupling)); });
        emulated_model.step(with_emulator, dt);
        Kokkos::fence();  // for the clock alone
      });
      Kokkos::deep_copy(saved(step), emulated);
    });
    const double bridge_seconds = call_seconds - take_python_seconds.call<double>();

    const Kokkos::View<double* [2], Kokkos::HostSpace> errors("errors", forecast_steps);
    double full_seconds = 0;
    repeat("full model", forecast_steps, [&](int step) {
      full_seconds += seconds_for([&] {
        step_full_model();
        Kokkos::fence();
      });
      bare_model.step(without, dt);
      Kokkos::deep_copy(emulated, saved(step));
      errors(step, 0) = lorenz96::error_of(emulated, truth_);
      errors(step, 1) = lorenz96::error_of(bare, truth_);
    });

    vb::Function("report", "print_errors")(vb::in(errors), dt);
    vb::Function("report", "print_times")(full_seconds / forecast_steps,
                                          step_seconds / forecast_steps,
                                          bridge_seconds / forecast_steps);
    vb::Function("report", "plot_errors")(vb::in(errors), dt, options_.plot);
  }

 private:
  vb::Function emulator(const std::string& method) const {
    return {"emulator", "with_" + options_.framework + "." + method};
  }

  Field slow_field(const std::string& label) const {
    return Field(label, options_.members, lorenz96::slow_count);
  }

  void step_full_model() const {
    for (int substep = 0; substep < substeps; ++substep)
      full_.step(lorenz96::FullRate(), dt / substeps);
  }

  template <class Step>
  static void repeat(const char* phase, int count, const Step& step) {
    const vb::Function progress("report", "progress");
    for (int index = 0; index < count; ++index) {
      step(index);
      if ((index + 1) % 20 == 0 || index + 1 == count) progress(phase, index + 1, count);
    }
  }

  Options options_;
  Field truth_;
  lorenz96::Integrator full_;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const Options options = parse(argc, argv);
    const vb::Session python;
    std::cout << "Lorenz-96: " << options.members << " members, Kokkos on "
              << Kokkos::DefaultExecutionSpace::name() << ", emulator in " << options.framework
              << '\n'
              << std::flush;
    const Experiment experiment(options);
    experiment.spin_up();
    experiment.train();
    experiment.forecast();
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
