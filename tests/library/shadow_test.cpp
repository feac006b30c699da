// A shadow's figures and its verdict.
#include <cfenv>

#include "fields.hpp"

namespace {

/// Gives `y = factor * x`, and `z` likewise at a scale of 1e-8.
auto scaling(double factor, double small_factor) {
  return [=](const vb::AnyView& x, const vb::AnyView& y, const vb::AnyView& z) {
    for (std::int64_t at = 0; at < size_of(x); ++at) {
      data_of(y)[at] = factor * data_of(x)[at];
      data_of(z)[at] = small_factor * 1e-8 * data_of(x)[at];
    }
  };
}

template <class Shadow>
void call_scaling(Shadow& shadow, const Values& x) {
  const Field y(x);
  const Field z(x);
  shadow(vb::in(Field(x).view), vb::named("y", vb::out(y.view)), vb::named("z", vb::out(z.view)));
}

}  // namespace

TEST(Shadow, AnOutHoldsNothingOfTheStepBefore) {
  const vb::Model skips_one("lazy", [](const vb::AnyView& x, const vb::AnyView& root) {
    for (int at = 1; at < 3; ++at) data_of(root)[at] = std::sqrt(data_of(x)[at]);
  });
  vb::Shadow shadow(skips_one, plain_root);
  shadow.tolerance(INFINITY);
  const Field root({1, 2, 3});
  for (const double first : {1.0, -1.0})
    shadow(vb::in(Field({first, 4, 9}).view), vb::out(root.view));
  EXPECT_EQ(shadow.failures(), 2);
  EXPECT_EQ(shadow.errors().at(0).unwritten, 2);
  EXPECT_TRUE(contains(shadow.last_failure(), "did not write 1 of the 3 elements of argument2"));
  EXPECT_FALSE(shadow.figures().passed());
}

TEST(Shadow, AFieldThatIsUpdatedInPlaceIsJudgedByItsChange) {
  const auto warm = [](const vb::AnyView& t) { data_of(t)[0] += 1e-6; };
  vb::Shadow shadow(vb::Model([](const vb::AnyView& /*t*/) {}), warm);
  shadow.tolerance(0.5)(Field({280, 250, 220}).view);
  EXPECT_LT(shadow.errors().at(0).r_squared, 0);
  EXPECT_FALSE(shadow.figures().passed());
}

TEST(Shadow, EachFieldIsJudgedAgainstItsOwnScale) {
  vb::Shadow shadow(vb::Model(scaling(1 + 1e-7, 1.3)), scaling(1, 1));
  EXPECT_FALSE(shadow.figures().passed());
  call_scaling(shadow, {-1, 0, 1});
  EXPECT_EQ(shadow.errors().at(0).fault, "");
  EXPECT_TRUE(contains(shadow.report(), "FAILED: z: its largest error is 3e-09"));
  EXPECT_FALSE(shadow.tolerance(0.29).figures().passed());
  EXPECT_TRUE(shadow.tolerance("z", 0.31).figures().passed());
  call_scaling(shadow.element_tolerance("y", 0, 1e-8), {-1, 0, 1});
  EXPECT_EQ(shadow.errors().at(0).outside, 2);
  EXPECT_REFUSAL(call_scaling(shadow.tolerance("x", 1), {1, 2, 3}),
                 "\"y\", \"z\", got one for \"x\"");
}

TEST(Shadow, TheFiguresOfRanksMergeToThoseOfTheWhole) {
  const auto figures_for = [](const Values& x) {
    vb::Shadow shadow(vb::Model("a \"model\"\n", scaling(1.5, 1)), scaling(1, 1));
    call_scaling(shadow.along(-1).tolerance(2), x);
    return shadow.figures();
  };
  const vb::Figures whole = figures_for({1, 2, 3, 3, 2, 9});
  const std::string packed =
      figures_for({1, 2, 3}).packed() + figures_for({}).packed() + figures_for({3, 2, 9}).packed();
  for (const vb::Figures& figures : {whole, vb::Figures::merged(packed)}) {
    const vb::FieldError y = figures.errors().at(0);
    EXPECT_EQ(y.count, 6);
    EXPECT_DOUBLE_EQ(y.bias, 10.0 / 6);
    EXPECT_DOUBLE_EQ(y.rms_error, std::sqrt(27.0 / 6));
    EXPECT_DOUBLE_EQ(y.r_squared, 1 - (27 / (108 - (400.0 / 6))));
    EXPECT_EQ((Values{y.worst_value, y.worst_expected, y.max_error}), (Values{13.5, 9, 4.5}));
    EXPECT_EQ(y.worst_index[1], 2);
    ASSERT_EQ(y.levels.size(), 3U);
    EXPECT_EQ((Values{y.levels[0].bias, y.levels[0].scale, y.levels[2].r_squared}),
              (Values{1, 1, -0.25}));
    EXPECT_TRUE(std::isnan(y.levels[1].r_squared));
    EXPECT_TRUE(figures.passed());
  }
  EXPECT_EQ(vb::Figures::merged(whole.packed()).report(), whole.report());
  for (const std::string& text :
       {packed.substr(0, packed.size() - 9), std::string(), std::string("other")})
    EXPECT_REFUSAL(vb::Figures::merged(text), "cut short, changed or something else");
}

#if defined(__GLIBC__) && defined(__x86_64__)
TEST(Shadow, NeitherItNorAGuardSetsOffTheHostsTraps) {
  const vb::Model idle([](const vb::AnyView& /*x*/, const vb::AnyView& /*root*/) {});
  const Field x(Values(60, 4));
  const Field root(Values(60, 0));
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  vb::Shadow shadow(idle, plain_root);
  shadow.along(1)(vb::in(x.view), vb::out(root.view));
  const std::string report = vb::Figures::merged(shadow.figures().packed()).report();
  vb::Guard(idle, plain_root)
      .by_row(0)
      .bounds("argument2", 0, INFINITY)(vb::in(x.view), vb::out(root.view));
  fedisableexcept(FE_ALL_EXCEPT);
  EXPECT_TRUE(contains(report, "60 of 60 elements were not written"));
}
#endif

TEST(Shadow, NeedsEveryRowOfAGuardAroundIt) {
  const vb::Model model("root", plain_root);
  vb::Shadow shadow(model, [](const vb::AnyView& x, const vb::AnyView& root) {
    EXPECT_FALSE(vb::fallback_rows());
    plain_root(x, root);
  });
  vb::Guard guard(model, [&](const vb::AnyView& x, const vb::AnyView& root) {
    EXPECT_TRUE(vb::fallback_rows());
    shadow(vb::in(x), vb::out(root));
  });
  guard.by_row(0).bounds("argument1", 0, 5);
  guard(vb::in(Field({1, 4, 9}).view), vb::out(Field({0, 0, 0}).view));
  EXPECT_EQ(shadow.calls(), 1);
}
