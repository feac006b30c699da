#include <array>
#include <map>

#include "fields.hpp"

namespace {

vb_array seen_array;

void look(const vb::AnyView& array) { seen_array = array.description(); }

/// How a model sees the argument.
template <class Given>
vb_array seen(Given&& given) {
  vb::Model("look", look)(std::forward<Given>(given));
  return seen_array;
}

void negate(const vb::AnyView& field) {
  ASSERT_EQ(field.description().readonly, 0);
  for (std::int64_t at = 0; at < field.description().extents[0]; ++at) data_of(field)[at] *= -1;
}

}  // namespace

TEST(Plain, ContainersAreSharedAndAsConstAsTheyAre) {
  Values values{1, 2, 3};
  EXPECT_EQ(seen(values).data, values.data());
  EXPECT_EQ(seen(values).extents[0], 3);
  EXPECT_EQ(seen(values).readonly, 0);
  EXPECT_EQ(seen(vb::out(values)).readonly, 0);
  EXPECT_EQ(seen(vb::named("x", values)).readonly, 0);
  EXPECT_EQ(seen(vb::in(values)).readonly, 1);
  EXPECT_EQ(seen(std::as_const(values)).readonly, 1);
  EXPECT_EQ(seen(vb::named("x", std::as_const(values))).readonly, 1);
  EXPECT_EQ(seen(Values()).extents[0], 0);

  std::array<std::int32_t, 2> counts{};
  EXPECT_EQ(seen(counts).data, counts.data());
  EXPECT_EQ(seen(counts).dtype.kind, VB_INT);
  EXPECT_EQ(seen(counts).readonly, 0);
}

TEST(Plain, ArraysOfCKeepTheirShape) {
  const double x[2][3] = {{1, 4, 9}, {16, 25, 36}};
  double root[2][3] = {};
  vb::Model(MODELS "root.onnx")(x, vb::out(root));
  EXPECT_EQ(root[1][2], 6);
  EXPECT_EQ(seen(x).readonly, 1);
  EXPECT_EQ(seen(root).readonly, 0);
}

TEST(Plain, DictsOfVectorsAndResultsInVectors) {
  const float x[2][3] = {{1, 2, 3}, {4, 5, 6}};
  float mixed[2][3] = {};
  const vb::Model blend(MODELS "blend.onnx");
  std::map<std::string, Values> outputs{{"total", Values(2)}};
  blend(x, x, 1.0, vb::out(outputs));
  EXPECT_EQ(outputs["total"], (Values{6, 15}));
  EXPECT_EQ(blend.call<Values>(x, x, 1.0, vb::out(mixed)), (Values{6, 15}));
  EXPECT_REFUSAL(blend.call<std::vector<int>>(x, x, 1.0, vb::out(mixed)), "expected dtype int32");
}

TEST(Plain, AnAnyViewKeepsATemporaryVector) {
  const vb::Model twice("twice", [](const Values& x) { return vb::AnyView(Values{2 * x[0]}); });
  const auto result = twice.call<vb::AnyView>(Values{4});
  EXPECT_EQ(*data_of(result), 8);
}

TEST(Plain, ShadowAndGuardSeeWritesToAVector) {
  const auto halve = [](Values& field) {
    for (double& value : field) value /= 2;
  };
  Values values{2, 4};
  vb::Shadow shadow(vb::Model("negate", negate), halve);
  shadow(values);
  EXPECT_EQ(values, (Values{1, 2}));
  ASSERT_EQ(shadow.errors().size(), 1U);
  EXPECT_EQ(shadow.errors()[0].max_error, 6);

  vb::Guard guard(vb::Model("negate", negate), halve);
  guard.by_row(0).bounds("argument1", -1.5, 5);
  guard(values);
  EXPECT_EQ(values, (Values{-1, 1}));
}
