// How a call's arguments reach a file that vb.export did not write. write_models.py has the files.
#include <cstdlib>
#include <map>

#include "fields.hpp"

class Network : public testing::Test {
 protected:
  void expect_both_outputs() const {
    EXPECT_EQ(mixed.values, (Values{16, 24, 32, 52, 60, 68}));
    EXPECT_EQ(total.values, (Values{6, 15}));
  }

  const vb::Model blend{MODELS "blend.onnx"};
  Field x{{1, 2, 3, 4, 5, 6}};
  Field y{{10, 20, 30, 40, 50, 60}};
  Field mixed{Values(6)};
  Field total{Values(2), {2}};
};

TEST_F(Network, TakesArgumentsInOrder) {
  blend(vb::in(x.view), vb::out(mixed.view), y.view, vb::out(total.view), 2);
  expect_both_outputs();
}

TEST_F(Network, TakesArgumentsByName) {
  blend(x.view, vb::named("total", vb::out(total.view)), vb::named("gain", 2.0F),
        vb::named("mixed", vb::out(mixed.view)), vb::named("y", vb::in(y.view)));
  expect_both_outputs();
}

TEST_F(Network, TakesAListInOrderAndADictByName) {
  const std::map<std::string, vb::AnyView> outputs{{"total", total.view}, {"mixed", mixed.view}};
  blend(vb::in(std::vector{x.view, y.view}), 2.0, vb::out(outputs));
  expect_both_outputs();
}

TEST_F(Network, GivesOnlyTheOutputsThatAreNamed) {
  blend(x.view, y.view, 2.0, vb::named("total", vb::out(total.view)));
  EXPECT_EQ(total.values, (Values{6, 15}));
}

TEST_F(Network, UpdatesAnInputInPlace) {
  blend(x.view, y.view, 2.0, vb::out(x.view), vb::out(total.view));
  EXPECT_EQ(x.values, (Values{16, 24, 32, 52, 60, 68}));
  EXPECT_EQ(total.values, (Values{6, 15}));
}

TEST_F(Network, LeavesPaddingAlone) {
  std::vector<float> columns(9, -1);
  const vb::AnyView padded(columns.data(), vb::dtype_code<float>, {2, 3}, {1, 3}, VB_HOST_SPACE);
  blend(x.view, y.view, 2.0, vb::out(padded), vb::out(total.view));
  EXPECT_EQ(columns, (std::vector<float>{16, 52, -1, 24, 60, -1, 32, 68, -1}));
}

TEST_F(Network, RunsOnNoRows) {
  const Field none(Values{});
  EXPECT_EQ(vb::Model(MODELS "sum.onnx").call<double>(none.view), 0);
  EXPECT_EQ(size_of(vb::Model(MODELS "root.onnx").call<vb::AnyView>(none.view)), 0);
}

TEST_F(Network, ReturnsTheOutputThatIsLeft) {
  EXPECT_EQ(vb::Model(MODELS "sum.onnx").call<double>(x.view), 21);
  const auto first = blend.call<vb::AnyView>(x.view, y.view, 2.0, vb::out(mixed.view));
  const auto second = blend.call<vb::AnyView>(y.view, y.view, 2.0, vb::out(mixed.view));
  ASSERT_EQ(first.description().dtype.itemsize, sizeof(float));
  EXPECT_EQ(static_cast<const float*>(first.description().data)[1], 15);
  EXPECT_EQ(static_cast<const float*>(second.description().data)[1], 150);
}

TEST_F(Network, RefusesArgumentsThatDoNotMatch) {
  const auto first = vb::out(mixed.view);
  const auto second = vb::out(total.view);
  EXPECT_REFUSAL(blend(x.view, y.view, first, second), R"(got none for "gain")");
  EXPECT_REFUSAL(blend(x.view, y.view, 2, mixed.view, second), "Mark outputs with out()");
  EXPECT_REFUSAL(blend(x.view, y.view, 2, first), "an out argument for each output");
  EXPECT_REFUSAL(blend(x.view, y.view, 2, first, second, first), "argument 6: ");
  EXPECT_REFUSAL(blend(x.view, y.view, first, second, vb::named("gian", 2)), R"(got "gian")");
  EXPECT_REFUSAL(blend(x.view, y.view, 2, first, second, vb::named("x", x.view)), R"(got "x")");
  EXPECT_REFUSAL(blend(x.view, y.view, "2", first, second), "argument 3: expected an array or");
  EXPECT_REFUSAL(blend(x.view, total.view, 2, first, second), "expected the shape");
  EXPECT_REFUSAL(blend(x.view, y.view, 2, second, first), "expected the shape");
  EXPECT_REFUSAL(blend.call<double>(x.view, y.view, 2), "but the one to return");
  EXPECT_EQ(mixed.values, Values(6));
  EXPECT_EQ(total.values, Values(2));
  EXPECT_REFUSAL(blend.call<double>(x.view, y.view, 2, first), "result: expected a real number");
}

TEST_F(Network, RefusesToWriteConstantMemory) {
  const double* const data = mixed.values.data();
  const vb::AnyView constant(data, vb::dtype_code<double>, {2, 3}, {}, VB_HOST_SPACE);
  EXPECT_REFUSAL(blend(x.view, y.view, 2, vb::out(constant), vb::out(total.view)), "read-only");
}

TEST(NetworkDeathTest, RunsWhileTheProgramExits) {
  static const auto run = [] {
    static const auto* const model = new vb::Model(MODELS "sum.onnx");
    return static_cast<int>(model->call<double>(Field({1, 2, 4}).view));
  };
  const auto call_and_exit = [] {
    run();
    std::atexit([] { std::_Exit(run()); });
    std::exit(0);
  };
  EXPECT_EXIT(call_and_exit(), testing::ExitedWithCode(7), "");
}
