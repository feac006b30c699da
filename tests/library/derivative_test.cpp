// Derivatives through the headers. tests/network has their values for each operator.
#include "fields.hpp"

class Derivative : public testing::Test {
 protected:
  Field x{{1, 4, 16}};
  Field seed{{2, 8, 64}};
  Field result{Values(3)};
};

TEST_F(Derivative, IsAModelThatOutlivesItsOwn) {
  const vb::Model tangent = vb::Model(MODELS "root.onnx").tangent();
  tangent(vb::in(x.view), vb::in(seed.view), vb::out(result.view));
  EXPECT_EQ(result.values, (Values{1, 2, 8}));
}

TEST_F(Derivative, HasDerivatives) {
  const Field ones{{1, 1, 1}};
  const Field zeros{Values(3)};
  const vb::Model second = vb::Model(MODELS "root.onnx").adjoint().tangent();
  second(x.view, seed.view, ones.view, zeros.view, vb::out(result.view));
  EXPECT_EQ(result.values, (Values{-0.5, -0.25, -0.25}));
}

TEST_F(Derivative, GivesANumberAndTakesOne) {
  const vb::Model sum(MODELS "sum.onnx");
  EXPECT_EQ(sum.tangent().call<double>(x.view, seed.view), 74);
  sum.adjoint()(x.view, 3.0, vb::out(result.view));
  EXPECT_EQ(result.values, Values(3, 3));
}

TEST_F(Derivative, GivesTheGradientsThatAreNamed) {
  const vb::Model adjoint = vb::Model(MODELS "blend.onnx").adjoint();
  adjoint(x.view, x.view, 10, seed.view, 1, vb::named("grad_x", vb::out(result.view)));
  EXPECT_EQ(result.values, (Values{641, 81, 21}));
  Field by_y{Values(3)};
  const auto by_x = vb::out(result.view);
  EXPECT_EQ(adjoint.call<double>(x.view, x.view, 10, seed.view, 1, by_x, vb::out(by_y.view)), 128);
}

TEST_F(Derivative, OfARoutineIsRefused) {
  const vb::Model routine("root", plain_root);
  EXPECT_REFUSAL(routine.tangent(), "root.tangent(): expected an ONNX file, got a Python function");
  EXPECT_REFUSAL(routine.adjoint(), "Export the model");
}
