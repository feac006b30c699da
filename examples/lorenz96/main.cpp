// Fits a Python emulator to the full Lorenz-96 model, and runs it in place of the fast variables.
// Then exports it, and runs the file from the same call site. With --file it runs only that file,
// and loads no Python.
#include <Kokkos_Core.hpp>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>
#include <viewbridge/kokkos.hpp>

#include "model.hpp"

namespace vb = viewbridge;
using lorenz96::Field;

namespace {

constexpr double dt = 0.005;
constexpr int substeps = 4;  // the full model needs shorter steps
constexpr int spin_up_steps = 200;
constexpr int training_steps = 300;
constexpr int forecast_steps = 400;
constexpr const char* exported_file = "lorenz96.onnx";
#ifdef KOKKOS_ENABLE_SYCL
constexpr const char* array_library = "dpnp";
#else
constexpr bool on_host =
    Kokkos::SpaceAccessibility<Kokkos::HostSpace, Field::memory_space>::accessible;
constexpr const char* array_library = on_host ? "numpy" : "cupy";
#endif

struct Options {
  std::string framework = array_library;
  std::string plot = "lorenz96.png";
  std::string file;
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
      valid = value == "torch" || value == array_library;
    } else if (name == "--members") {
      valid = !value.empty() && value.size() < 8 &&
              value.find_first_not_of("0123456789") == std::string::npos &&
              (options.members = std::stoi(value)) > 0;
    } else if (name == "--file") {
      options.file = value;
      valid = !value.empty();
    } else {
      options.plot = value;
      valid = name == "--plot";
    }
  }
  if (valid) return options;
  throw std::invalid_argument(std::string("usage: lorenz96 [--framework ") + array_library +
                              "|torch] [--members N] [--plot FILE] [--file ONNX]");
}

template <class Action>
double seconds_for(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Forecast {
  Kokkos::View<double***> history;  // by member, variable and step
  double step_seconds = 0;
  std::vector<double> call_seconds = std::vector<double>(forecast_steps);  // by step

  auto at(int step) const { return Kokkos::subview(history, Kokkos::ALL, Kokkos::ALL, step); }
  auto mirror() const { return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), history); }
};

bool have_the_same_bits(const Forecast& one, const Forecast& other) {
  const std::size_t bytes = one.history.size() * sizeof(double);
  return std::memcmp(one.mirror().data(), other.mirror().data(), bytes) == 0;
}

class Experiment {
 public:
  explicit Experiment(const Options& options)
      : options_(options), truth_(lorenz96::random_state(options.members, 1996)), full_(truth_) {}

  void spin_up() const {
    repeat("spin-up", spin_up_steps, [&](int /*step*/) { step_full_model(); });
  }

  void train() const {
    const vb::Model observe = emulator("observe");
    const Field coupling = slow_field("coupling");
    repeat("training", training_steps, [&](int /*step*/) {
      step_full_model();
      lorenz96::diagnose_coupling(truth_, coupling);
      observe(instance_, vb::in(lorenz96::slow_part(truth_)), vb::in(coupling));
    });
    emulator("fit")();
  }

  void evaluate() const {
    const vb::Model predict = emulator("predict");
    const Field slow = slow_field("slow");
    const Field coupling = slow_field("coupling");
    Kokkos::deep_copy(slow, lorenz96::slow_part(truth_));

    // The first calls load the framework's kernels and make its arrays, so they are not timed.
    for (int call = 0; call < 3; ++call) predict(instance_, vb::in(slow), vb::out(coupling));
    const vb::Model take_python_seconds = emulator("take_seconds");
    take_python_seconds();
    const Forecast emulated = forecast<Field::memory_space>("emulated forecast", predict, slow, 1);
    const auto python_seconds = take_python_seconds.call<std::vector<double>>();

    vb::Model("exporting:export")(options_.framework, vb::in(slow), coupling, exported_file);
    const Forecast native = run_file(exported_file);

    const double full_seconds = compare_with_truth(emulated, slow);
    vb::Model("report:print_times")(full_seconds, emulated.step_seconds, native.step_seconds,
                                    emulated.call_seconds, python_seconds);
    vb::Model("report:print_native")(emulated.call_seconds, native.call_seconds,
                                     vb::in(emulated.mirror()), vb::in(native.mirror()));
  }

  /// Where the fields are, and again on the CPU in three parts, which must give the same bits.
  Forecast run_file(const std::string& path) const {
    const vb::Model file(path);
    const Field slow = slow_field("slow");
    Kokkos::deep_copy(slow, lorenz96::slow_part(truth_));
    // On a GPU the first call compiles, so it is not timed.
    file(instance_, vb::in(slow_field("state")), vb::out(slow_field("coupling")));
    const Forecast whole = forecast<Field::memory_space>("native forecast", file, slow, 1);
    const Forecast split = forecast<Kokkos::HostSpace>("native, 3 parts", file, slow, 3);
    if (!have_the_same_bits(whole, split)) {
      throw std::runtime_error("lorenz96: the two decompositions differ.");
    }
    std::cout << "The file's bits are equal in 1 part on " << Field::execution_space::name()
              << " and in 3 parts on the CPU.\n"
              << std::flush;
    return whole;
  }

 private:
  /// `predict` is a Python function or a file. It gets the members in `parts`, as ranks would
  /// share them, and in `Space`. Where they are there already, the mirrors copy nothing.
  template <class Space>
  Forecast forecast(const char* phase, const vb::Model& predict, const Field& start,
                    int parts) const {
    const int members = options_.members;
    const typename Space::execution_space instance;
    const Field state = slow_field("state");
    const lorenz96::ReducedRate rate{slow_field("coupling")};
    const lorenz96::Integrator integrator(state);
    const auto slow = Kokkos::create_mirror_view(Space(), state);
    const auto coupling = Kokkos::create_mirror_view(Space(), rate.coupling);
    Kokkos::deep_copy(state, start);

    Forecast result{Kokkos::View<double***>("history", members, slow.extent(1), forecast_steps)};
    repeat(phase, forecast_steps, [&](int step) {
      result.step_seconds += seconds_for([&] {
        Kokkos::deep_copy(slow, state);
        for (int part = 0; part < parts; ++part) {
          const auto rows = Kokkos::make_pair(members * part / parts, members * (part + 1) / parts);
          const auto x = Kokkos::subview(slow, rows, Kokkos::ALL);
          const auto u = Kokkos::subview(coupling, rows, Kokkos::ALL);
          result.call_seconds[step] +=
              seconds_for([&] { predict(instance, vb::in(x), vb::out(u)); });
        }
        Kokkos::deep_copy(rate.coupling, coupling);
        integrator.step(rate, dt);
        Kokkos::fence();  // for the clock alone
      });
      Kokkos::deep_copy(result.at(step), state);
    });
    result.step_seconds /= forecast_steps;
    return result;
  }

  /// Runs the full model on, reports the errors, and gives the seconds of one of its steps.
  double compare_with_truth(const Forecast& forecast, const Field& start) const {
    const Field emulated = slow_field("emulated");
    const Field bare = slow_field("bare");
    const lorenz96::ReducedRate without{slow_field("zero")};
    const lorenz96::Integrator bare_model(bare);
    Kokkos::deep_copy(bare, start);

    const Kokkos::View<double* [2], Kokkos::HostSpace> errors("errors", forecast_steps);
    double full_seconds = 0;
    repeat("full model", forecast_steps, [&](int step) {
      full_seconds += seconds_for([&] {
        step_full_model();
        Kokkos::fence();
      });
      bare_model.step(without, dt);
      Kokkos::deep_copy(emulated, forecast.at(step));
      errors(step, 0) = lorenz96::error_of(emulated, truth_);
      errors(step, 1) = lorenz96::error_of(bare, truth_);
    });

    vb::Model("report:plot_errors")(vb::in(errors), dt, options_.plot);
    vb::Model("report:print_errors")(vb::in(errors), dt);
    return full_seconds / forecast_steps;
  }

  vb::Model emulator(const std::string& method) const {
    return vb::Model("emulator:with_" + options_.framework + "." + method);
  }

  Field slow_field(const std::string& label) const {
    return Field(label, options_.members, lorenz96::slow_count);
  }

  void step_full_model() const {
    for (int substep = 0; substep < substeps; ++substep)
      full_.step(lorenz96::FullRate(), dt / substeps);
  }

  template <class Step>
  void repeat(const char* phase, int count, const Step& step) const {
    std::optional<vb::Model> progress;
    if (options_.file.empty()) progress.emplace("report:progress");
    for (int index = 0; index < count; ++index) {
      step(index);
      if (progress && ((index + 1) % 20 == 0 || index + 1 == count))
        (*progress)(phase, index + 1, count);
    }
  }

  Options options_;
  Field::execution_space instance_;
  Field truth_;
  lorenz96::Integrator full_;
};

}  // namespace

int main(int argc, char** argv) {
  try {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    const Options options = parse(argc, argv);
    std::cout << "Lorenz-96: " << options.members << " members, Kokkos on "
              << Kokkos::DefaultExecutionSpace::name() << ", emulator in "
              << (options.file.empty() ? options.framework : options.file) << '\n'
              << std::flush;
    const Experiment experiment(options);
    experiment.spin_up();
    if (options.file.empty()) {
      experiment.train();
      experiment.evaluate();
    } else {
      const double seconds = experiment.run_file(options.file).step_seconds;
      std::cout << "A step with the file takes " << seconds * 1e6 << " us.\n";
    }
    return EXIT_SUCCESS;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
