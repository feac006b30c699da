// A call with four arrays from Fortran, beside the same call on the same memory from C++.
// Usage: fortran_overhead [MODEL...]
#include <cstdio>
#include <string>
#include <vector>
#include <viewbridge/kokkos.hpp>

#include "measure.hpp"

namespace vb = viewbridge;

#ifdef HAS_FORTRAN

extern "C" void open_in_fortran(const char* name, int length);
extern "C" void call_from_fortran(long calls, float* x, float* y, float* mixed, float* total,
                                  int pcols, int ncol);

namespace {

void compare_calls(const std::string& name) {
  constexpr int pcols = 16;
  constexpr int ncol = 12;
  std::vector<float> x(std::size_t{3} * pcols, 1);
  std::vector<float> y = x;
  std::vector<float> mixed = x;
  std::vector<float> total(pcols);
  const auto section = [](std::vector<float>& field) {
    return Kokkos::View<float**, Kokkos::LayoutStride, Kokkos::HostSpace>(
        field.data(), Kokkos::LayoutStride(ncol, 1, 3, pcols));
  };
  const auto x_view = section(x);
  const auto y_view = section(y);
  const auto mixed_view = section(mixed);
  const Kokkos::View<float*, Kokkos::HostSpace> total_view(total.data(), ncol);

  const vb::Model model(name);
  open_in_fortran(name.data(), static_cast<int>(name.size()));
  const std::vector<double> times = benchmark::measure(
      {[&](long calls) {
         for (long made = 0; made < calls; ++made)
           model(vb::in(x_view), vb::in(y_view), 0.5, vb::out(mixed_view), vb::out(total_view));
       },
       [&](long calls) {
         call_from_fortran(calls, x.data(), y.data(), mixed.data(), total.data(), pcols, ncol);
       }});
  std::printf("%-20s %8.3f %8.3f %7.2fx %6.1fx\n", name.substr(name.rfind('/') + 1).c_str(),
              times[0], times[1], times[1] / times[0], 1.3);
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  std::vector<std::string> names(argv + 1, argv + argc);
  if (names.empty()) names = {BLEND, "empty_step:step"};
  std::printf("%-20s %8s %8s %8s %7s\n", "Four arrays, in us", "C++", "Fortran", "Ratio", "Limit");
  for (const std::string& name : names) compare_calls(name);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

#else

int main() { std::puts("There is no Fortran compiler, so its calls are not timed."); }

#endif
