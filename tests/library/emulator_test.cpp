// Shadow and Guard, over each kind of model.
#include <stdexcept>

#include "fields.hpp"

TEST(Guard, FallsBackOnlyWhenTheModelGivesNaN) {
  for (const vb::Model& model : root_models()) {
    vb::Guard guard(model, safe_root);
    Field good({1, 4, 9}), bad({16, -4, 25}), root(Values(3));
    guard(vb::in(good.view), vb::out(root.view));
    EXPECT_EQ(root.values, (Values{1, 2, 3}));
    EXPECT_EQ(guard.fallbacks(), 0);
    guard(vb::in(bad.view), vb::named("root", vb::out(root.view)));
    EXPECT_EQ(root.values, (Values{4, 0, 5}));
    EXPECT_EQ(guard.calls(), 2);
    EXPECT_EQ(guard.fallbacks(), 1);
    EXPECT_TRUE(contains(guard.last_failure(), "wrote NaN or infinity to root"));
  }
}

TEST(Guard, RestoresAnArrayThatIsUpdatedInPlace) {
  for (const vb::Model& model : root_models()) {
    Field x({16, -4, 81});
    vb::Guard(model, vb::Model(safe_root))(vb::in(x.view), vb::out(x.view));
    EXPECT_EQ(x.values, (Values{4, 0, 9}));
  }
}

TEST(Guard, ReturnsTheRoutinesResultAfterAnError) {
  const auto failing = [](const vb::AnyView& x) -> double {
    data_of(x)[0] = 100;
    throw std::runtime_error("no convergence");
  };
  vb::Guard guard(failing, sum_of);
  Field x({1, 2, 3});
  EXPECT_EQ(guard(x.view), 6);
  EXPECT_EQ(guard.last_failure(), "no convergence");
}

TEST(Guard, ChecksTheModelsResult) {
  vb::Guard guard(vb::Model(MODELS "sum.onnx"), [](const vb::AnyView&) { return -1.0; });
  EXPECT_EQ(guard(Field({1, 2, 3}).view), 6);
  EXPECT_EQ(guard(Field({1, INFINITY, 3}).view), -1);
}

TEST(Shadow, KeepsTheRoutinesValuesAndMeasuresTheModels) {
  const auto copy = [](const vb::AnyView& x, const vb::AnyView& root) {
    for (std::int64_t at = 0; at < size_of(x); ++at) data_of(root)[at] = data_of(x)[at];
  };
  for (const vb::Model& model : root_models()) {
    vb::Shadow shadow(model, copy);
    Field x({1, 4, 9}), root(Values(3));
    shadow(vb::in(x.view), vb::named("root", vb::out(root.view)));
    EXPECT_EQ(root.values, x.values);
    ASSERT_EQ(shadow.errors().size(), 1U) << shadow.last_failure();
    const vb::FieldError error = shadow.errors()[0];
    EXPECT_EQ(error.name, "root");
    EXPECT_EQ(error.max_error, 6);
    EXPECT_DOUBLE_EQ(error.rms_error, std::sqrt(40.0 / 3));
    EXPECT_TRUE(contains(shadow.report(), "1 calls, 0 failed"));
  }
}

TEST(Shadow, ComparesResults) {
  vb::Shadow shadow(vb::Model(MODELS "sum.onnx"), [](const vb::AnyView&) { return 4; });
  EXPECT_EQ(shadow(vb::in(Field({1, 2, 3}).view)), 4);
  ASSERT_EQ(shadow.errors().size(), 1U) << shadow.last_failure();
  EXPECT_EQ(shadow.errors()[0].name, "result");
  EXPECT_EQ(shadow.errors()[0].max_error, 2);
}

TEST(Shadow, CountsACallThatTheModelRefuses) {
  vb::Shadow shadow(vb::Model(MODELS "blend.onnx"), safe_root);
  Field x({1, 4, 9}), root(Values(3));
  shadow(vb::in(x.view), vb::out(root.view));
  EXPECT_EQ(root.values, (Values{1, 2, 3}));
  EXPECT_EQ(shadow.failures(), 1);
  EXPECT_TRUE(contains(shadow.last_failure(), "blend.onnx"));
}
