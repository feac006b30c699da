#include "job.hpp"

#include <iostream>
#include <string>
#include <thread>
#include <viewbridge/guard.hpp>
#include <viewbridge/recorded.hpp>
#include <viewbridge/shadow.hpp>
#include <viewbridge/viewbridge.hpp>

namespace vb = viewbridge;
using Field = Kokkos::View<double**, Kokkos::HostSpace>;

void run_job(const char* environment) {
  const Kokkos::ScopeGuard kokkos;
  const vb::Session python({environment, {}});
  const vb::Function step("emulator", "step");
  const Field temperature("temperature", 4, 3);
  const Field humidity("humidity", 4, 3);
  Kokkos::deep_copy(temperature, 280.0);

  for (int count = 0; count < 3; ++count) step(vb::in(temperature), humidity, 0.5);
  std::thread([&] { step(vb::in(temperature), humidity, 0.25); }).join();
  std::cout << "humidity " << humidity(3, 2) << "\n";

  // Each array that Python keeps must go on showing the View that it was made for.
  const vb::Function keep("emulator", "keep");
  for (int count = 0; count < 3; ++count) keep(temperature);
  std::cout << "kept " << keep.call<double>(humidity) << "\n";

  const auto inverse = vb::Function("emulator", "invert").call<Field>(4.0);
  std::cout << "inverse " << inverse(1, 1) << "\n";

  try {
    step(vb::in(temperature), vb::in(humidity), 0.5);
  } catch (const vb::PythonError& error) {
    std::cout << "read-only " << (std::string(error.what()).find("read-only") != std::string::npos)
              << "\n";
  }
  std::cout << "package " << vb::Function("emulator", "package").call<std::string>() << "\n";
}
