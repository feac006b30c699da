// Guards a quick routine with a careful one, on the program's own arrays.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>
#include <viewbridge/core.hpp>

namespace vb = viewbridge;

namespace {

/// Applies `formula` to a contiguous vector of doubles, in place.
template <class Formula>
void update(const vb::AnyView& field, Formula formula) {
  const vb_array& array = field.description();
  auto* const values = static_cast<double*>(array.data);
  for (std::int64_t at = 0; at < array.extents[0]; ++at) values[at] = formula(values[at]);
}

/// It overflows above 709.
void quick_softplus(const vb::AnyView& field) {
  update(field, [](double x) { return std::log(1 + std::exp(x)); });
}

void careful_softplus(const vb::AnyView& field) {
  update(field, [](double x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::abs(x))); });
}

}  // namespace

int main() try {
  vb::Guard softplus(vb::Model("quick_softplus", quick_softplus), careful_softplus);

  std::vector<double> mild{0, 50};
  std::vector<double> extreme{0, 1000};
  for (std::vector<double>* field : {&mild, &extreme}) {
    softplus(*field);
    std::printf("softplus gave %g and %g\n", field->front(), field->back());
  }

  const auto is_near = [](double value, double wanted) { return std::abs(value - wanted) < 1e-12; };
  const bool is_right = is_near(mild[0], std::log(2)) && is_near(mild[1], 50) &&
                        is_near(extreme[0], std::log(2)) && is_near(extreme[1], 1000);
  return is_right && softplus.fallbacks() == 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
