// A host with no Python of its own. `recording_host FILE.onnx END` makes calls of each kind of
// model, and then ends in that way. With `fall back` for END, it runs guards instead.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <vector>
#include <viewbridge/core.hpp>

namespace vb = viewbridge;

namespace {

struct Gain {
  double factor;
  double operator()(std::int64_t step) const { return factor * static_cast<double>(step); }
};

void simulate(const std::string& file, const std::string& end) {
  const vb::Model root(file);
  std::puts("opened");
  const vb::Model twice(Gain{2});
  const vb::Model thrice(Gain{3});
  std::vector<double> values(6);
  const vb::AnyView x(values.data(), vb::dtype_code<double>, {1, 3}, {}, VB_HOST_SPACE);
  const vb::AnyView y(values.data() + 3, vb::dtype_code<double>, {1, 3}, {}, VB_HOST_SPACE);
  const vb::Recorded physics("physics", [&](const vb::AnyView& field, std::int64_t step) {
    if (step == 3 && end == "abort inside") std::abort();
    if (step == 3 && end == "exit inside") std::exit(1);
    using Bands = std::map<std::string, std::vector<vb::AnyView>>;
    return std::make_tuple(step, Bands{{"up", {field}}});
  });
  for (std::int64_t step = 0; step < 4; ++step) {
    vb::set_step(step, 0.5 * static_cast<double>(step));
    values[0] = static_cast<double>(step * step);
    root(vb::in(x), vb::out(y));
    twice(step);
    thrice(step);
    vb::Model("passing", Gain{1})(step);
    physics(vb::in(x), step);
  }
  if (end == "abort") std::abort();
  if (end == "exit on a thread") std::thread([] { std::exit(0); }).join();
}

/// The second row falls back, to a routine that skips the others if it may.
void fall_back(const std::string& file) {
  std::vector<double> given{1, 4, 9, 1, -4, 9};
  std::vector<double> values(6);
  const vb::AnyView x(given.data(), vb::dtype_code<double>, {2, 3}, {}, VB_HOST_SPACE);
  const vb::AnyView y(values.data(), vb::dtype_code<double>, {2, 3}, {}, VB_HOST_SPACE);
  const auto routine = [&](const vb::AnyView& /*x*/, const vb::AnyView& /*y*/) {
    for (const std::int64_t row : vb::fallback_rows().value_or(std::vector<std::int64_t>{0, 1}))
      std::fill_n(values.begin() + (3 * row), 3, 7);
  };
  const auto guard = [&](const auto& recorded) {
    vb::Guard(vb::Model(file), recorded).by_row(0).record_fallbacks("bad")(vb::in(x), vb::out(y));
  };
  guard(vb::Recorded("whole", routine));
  guard(vb::Model("whole", routine));
}

}  // namespace

int main(int /*argc*/, char** argv) try {
  std::string(argv[2]) == "fall back" ? fall_back(argv[1]) : simulate(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
