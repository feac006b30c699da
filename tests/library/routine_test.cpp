// A host's routine as a model.
#include <memory>
#include <stdexcept>

#include "fields.hpp"

TEST(Routine, WorksOnTheHostsOwnMemory) {
  Field x({1, 4, 9}), root({0, 0, 0});
  const vb::Model model([&](const vb::AnyView& from, const vb::AnyView& to) {
    EXPECT_EQ(data_of(from), x.values.data());
    EXPECT_TRUE(from.description().readonly);
    EXPECT_FALSE(to.description().readonly);
    plain_root(from, to);
  });
  model(vb::in(x.view), vb::named("root", vb::out(root.view)));
  EXPECT_EQ(root.values, (Values{1, 2, 3}));
}

TEST(Routine, FillsAnOutArgumentWithWhatItReturns) {
  Field made({1, 2, 3}), y({0, 0, 0}), z({0, 0, 0}), shorter({0, 0});
  const vb::Model model("make", [&](const vb::AnyView&, const vb::AnyView&) { return made.view; });
  model(vb::in(z.view), vb::out(y.view));
  EXPECT_EQ(y.values, made.values);
  EXPECT_REFUSAL(model(vb::out(y.view), vb::out(z.view)), "expected 2 for the out arguments");
  EXPECT_REFUSAL(model(vb::in(z.view), vb::out(shorter.view)), "make, argument 2");
}

TEST(Routine, ConvertsNumbersAndStrings) {
  const vb::Model model([](double real, int whole, bool flag, const std::string& text) {
    return text + (flag ? '+' : '-') + std::to_string(static_cast<int>(real) * whole);
  });
  EXPECT_EQ(model.call<std::string>(2, 3L, true, "n"), "n+6");
  EXPECT_EQ(vb::Model([] { return 7; }).call<double>(), 7);
}

TEST(Routine, RefusesWhatDoesNotFit) {
  const vb::Model model("half", [](std::int8_t whole) { return whole / 2.0; });
  Field x({1, 2, 3});
  EXPECT_REFUSAL(model(), "half: expected 1 arguments, got 0.");
  EXPECT_REFUSAL(model(200), "half, argument 1: expected an integer from -128 to 127, got 200.");
  EXPECT_REFUSAL(model(x.view), "got an array.");
  EXPECT_REFUSAL(model(Values::size_type(1), "x"), "got 2.");
  EXPECT_REFUSAL(model(std::vector{x.view, x.view}), "got a list.");
  EXPECT_REFUSAL(model.call<int>(3), "half, result: expected an integer");
  EXPECT_REFUSAL(vb::Model([] {}).call<double>(), "expected a real number, got nothing.");
}

TEST(Routine, PassesItsErrorsOn) {
  const vb::Model inner([] { throw std::logic_error("no convergence"); });
  const vb::Model outer([&] { inner(); });
  EXPECT_EQ(error_of<std::runtime_error>(outer), "no convergence");
  const vb::Model odd("odd", [] { throw 3; });  // NOLINT(bugprone-std-exception-baseclass)
  EXPECT_EQ(error_of<std::runtime_error>(odd), "odd: it threw no std::exception.");
}

TEST(Routine, LivesAsLongAsAnyCopyOfItsModel) {
  auto state = std::make_shared<int>(5);
  {
    auto first = std::make_unique<vb::Model>([state] { return *state; });
    const vb::Model second = *first;
    first.reset();
    EXPECT_EQ(second.call<int>(), 5);
    EXPECT_EQ(state.use_count(), 2);
  }
  EXPECT_EQ(state.use_count(), 1);
}

TEST(Routine, ReturnsAnArrayThatKeepsItsOwner) {
  std::weak_ptr<Values> watched;
  const vb::Model model([&] {
    const auto owner = std::make_shared<Values>(Values{1, 2, 3});
    watched = owner;
    return vb::AnyView(owner->data(), vb::dtype_code<double>, {1, 3}, {}, VB_HOST_SPACE, owner);
  });
  auto result = model.call<vb::AnyView>();
  EXPECT_EQ(sum_of(result), 6);
  result = vb::AnyView();
  EXPECT_TRUE(watched.expired());
}

TEST(AnyView, RefusesABadDescription) {
  double x[3] = {};
  const vb_dtype real = vb::dtype_code<double>;
  EXPECT_REFUSAL(vb::AnyView(x, real, {-1}, {}, VB_HOST_SPACE), "AnyView: ");
  EXPECT_REFUSAL(vb::AnyView(x, real, {1, 3}, {1}, VB_HOST_SPACE), "a stride for each of the 2");
  EXPECT_REFUSAL(vb::AnyView(x, real, std::vector(9, 1), {}, VB_HOST_SPACE), "AnyView: ");
}

TEST(Open, ExplainsABadName) {
  EXPECT_REFUSAL(vb::Model("step"), R"(an ONNX file or "module:function", got "step")");
  EXPECT_TRUE(contains(error_of<std::runtime_error>([] { vb::Model("absent.onnx"); }), "absent"));
  EXPECT_REFUSAL(vb::Model(MODELS "write_models.py"), "write_models.py");
}

#if !HAS_PYTHON
TEST(Open, SaysThatThisBuildHasNoPython) {
  EXPECT_TRUE(
      contains(error_of<std::runtime_error>([] { vb::Model("emulator:step"); }),
               R"("emulator:step" needs Python, and this viewbridge was built without it)"));
}
#endif
