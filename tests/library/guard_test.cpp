// A guard's rows, bounds and limits.
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "fields.hpp"
#include "guard_scenes.hpp"

namespace {

struct HostMemory {
  static constexpr vb_space space = VB_HOST_SPACE;
  explicit HostMemory(std::size_t bytes) : storage((bytes / sizeof(double)) + 1) {}
  void* data() const { return storage.data(); }
  static void copy(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

  mutable Values storage;
};

void fill_with_minus_one(const vb::AnyView& /*x*/, const vb::AnyView& y) {
  std::fill_n(data_of(y), size_of(y), -1);
}

void do_nothing(const vb::AnyView& /*x*/, const vb::AnyView& /*y*/) {}

/// The roots of `x`, with -1 where the guard fell back.
template <class Guard>
Values guarded_roots(Guard& guard, const Values& x) {
  const Field root(Values(x.size()));
  guard(vb::named("x", vb::in(Field(x).view)), vb::named("root", vb::out(root.view)));
  return root.values;
}

std::string range_file(const std::string& text) {
  const std::string path = testing::TempDir() + "range" + std::to_string(getpid()) + ".txt";
  std::ofstream(path, std::ios::binary) << text;
  return path;
}

}  // namespace

TEST(Guard, GivesTheRoutineExactlyTheBadRowsOfRandomCalls) {
  guard_scenes::play_many<HostMemory>(40);
}

TEST(Guard, ByRowDoesNotDependOnHowTheRowsAreShared) {
  for (const vb::Model& model : root_models()) {
    vb::Guard guard(model, fill_with_minus_one);
    guard.by_row(0);
    EXPECT_EQ(guarded_roots(guard, {1, 4, 9, 1, -4, 9, 4, 4, 4}),
              (Values{1, 2, 3, -1, -1, -1, 2, 2, 2}));
    EXPECT_TRUE(contains(guard.last_failure(), "NaN or infinity to root at (1, 1)"));
    EXPECT_EQ(guarded_roots(guard, {1, 4, 9}), (Values{1, 2, 3}));
    EXPECT_EQ(guarded_roots(guard, {1, -4, 9}), (Values{-1, -1, -1}));
    EXPECT_EQ(guarded_roots(guard, {}), Values{});
    EXPECT_TRUE(contains(guard.figures().report(), "2 of 5 rows (40%), in 2 of 4 calls"));
  }
}

TEST(Guard, AFieldWithTooFewAxesHasItsRowsAlongTheNearestOne) {
  const auto filling = [](double value) {
    return [=](const vb::AnyView& /*pressure*/, const vb::AnyView& heat, const vb::AnyView& rain) {
      std::fill_n(data_of(heat), 6, value);
      std::fill_n(data_of(rain), 3, value);
    };
  };
  for (const int axis : {1, -1}) {
    const Field heat(Values(6));
    const Field rain(Values(3), {std::size_t{3}});
    vb::Guard guard(vb::Model(filling(1)), filling(2));
    guard.by_row(axis).bounds("argument1", 0, 5);
    guard(vb::in(Field({0, 9, 0}, {std::size_t{3}}).view), vb::out(heat.view), vb::out(rain.view));
    EXPECT_EQ(heat.values, (Values{1, 2, 1, 1, 2, 1}));
    EXPECT_EQ(rain.values, (Values{1, 2, 1}));
  }
}

TEST(Guard, TheRoutineSeesTheOldValuesOfAnOutUnlessItFillsThat) {
  for (const vb::Model& model : root_models()) {
    const Field root({7, 7, 7});
    vb::Guard guard(model, do_nothing);
    guard(vb::in(Field({1, -4, 9}).view), vb::out(root.view));
    EXPECT_EQ(root.values, (Values{7, 7, 7}));

    vb::Guard quick(model, fill_with_minus_one);
    quick.by_row(0).routine_fills_out();
    EXPECT_EQ(guarded_roots(quick, {1, 4, 9, 1, -4, 9}), (Values{1, 2, 3, -1, -1, -1}));
  }
}

TEST(Guard, BoundsHoldForInputsOutputsNumbersAndTheResult) {
  for (const vb::Model& model : root_models()) {
    vb::Guard guard(model, fill_with_minus_one);
    guard.by_row(0).bounds("x", 1, 100).bounds("root", 0, 5);
    EXPECT_EQ(guarded_roots(guard, {1, 4, 25, 1, 1, 0.25, 36, 1, 1}),
              (Values{1, 2, 5, -1, -1, -1, -1, -1, -1}));
    EXPECT_TRUE(contains(guard.last_failure(),
                         "the input x is 0.25 at (1, 2), outside its bounds of 1 to 100"));
  }
  vb::Guard half(vb::Model([](double dt) { return dt / 2; }), [](double /*dt*/) { return -1.0; });
  half.bounds("dt", 0, 10).bounds("result", 1, INFINITY);
  EXPECT_EQ(half(vb::named("dt", 4)), 2);
  EXPECT_EQ(half(vb::named("dt", 11)), -1);
  EXPECT_EQ(half(vb::named("dt", 1)), -1);
  EXPECT_TRUE(
      contains(half.last_failure(), "the model's result is 0.5, outside its bounds of 1 to inf"));
}

TEST(Guard, AReturnedArrayFallsBackByRowToo) {
  const Field minus_ones(Values(6, -1));
  vb::Guard guard(vb::Model(MODELS "root.onnx"),
                  [&](const vb::AnyView& /*x*/) { return minus_ones.view; });
  const vb::AnyView root = guard.by_row(0)(vb::in(Field({1, 4, 9, 1, -4, 9}).view));
  EXPECT_EQ(Values(data_of(root), data_of(root) + 6), (Values{1, 2, 3, -1, -1, -1}));
}

TEST(Guard, ATrainingRangeBoundsEachElementOfARow) {
  vb::Guard guard(vb::Model(MODELS "root.onnx"), fill_with_minus_one);
  guard.training_range(
      range_file("\xEF\xBB\xBF# typed: on Windows\r\n\r\n x : 0 1,  1 4,\t4 9e0 # by: level\r\n"));
  EXPECT_REFUSAL(guarded_roots(guard, {1, 4, 9}), "Call by_row");
  guard.by_row(0);
  EXPECT_EQ(guarded_roots(guard, {1, 4, 9, 1, 4, 1}), (Values{1, 2, 3, -1, -1, -1}));
  EXPECT_TRUE(
      contains(guard.last_failure(), "x is 1 at (1, 2), outside its training range of 4 to 9"));

  vb::Guard masked(vb::Model(safe_root), fill_with_minus_one);
  EXPECT_EQ(guarded_roots(masked.training_range(range_file("x: 0 9 nan")), {1, NAN, 9}),
            (Values{1, 0, 3}));
  EXPECT_EQ(guarded_roots(masked.training_range(range_file("x: 0 9")), {1, NAN, 9}),
            (Values{-1, -1, -1}));
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "FIELD: LOW HIGH"},
           {"x 0 1", "line 1: expected FIELD: LOW HIGH"},
           {"\nx: 0 1 2", "line 2: expected pairs"},
           {"x: 0,5 1", "got \"0,5\""},
           {"x: 2 1", "the low bound first"},
           {"x: 0 1\nx: 0 2", "each field once"},
           {"\x89HDF\r\n", "got a recording"}}) {
    const std::string path = range_file(text);
    const std::string error = error_of([&] { guard.training_range(path); });
    EXPECT_TRUE(contains(error, message));
    std::remove(path.c_str());
  }
  EXPECT_REFUSAL(guard.training_range("absent.txt"), "No such file");
}

TEST(Guard, AWrongSettingIsRefusedAndChangesNoArray) {
  const auto fresh = [] { return vb::Guard(vb::Model(plain_root), do_nothing); };
  const Field x({1, 4, 9});
  const Field y({7, 7, 7});
  const Field other({7, 7, 7, 7, 7, 7});
  EXPECT_REFUSAL(fresh().bounds("x", 1, 0), "bounds: expected a low bound");
  EXPECT_REFUSAL(fresh().limit_fallbacks(5), "a share from 0 to 1");
  EXPECT_REFUSAL(fresh().by_row(8), "an axis from -8 to 7");
  EXPECT_REFUSAL(fresh().bounds("z", 0, 1)(vb::in(x.view), vb::named("y", vb::out(y.view))),
                 "\"y\", got \"z\"");
  EXPECT_REFUSAL(fresh().by_row(2)(vb::in(x.view), vb::out(y.view)), "an output with an axis 2");
  EXPECT_REFUSAL(fresh().by_row(0)(vb::out(y.view), vb::out(other.view)),
                 "expected 1 rows in argument2");
  EXPECT_EQ(y.values, (Values{7, 7, 7}));
}

TEST(Guard, AModelThatDoesNothingIsReportedAndStopsTheRun) {
  testing::internal::CaptureStderr();
  {
    vb::Guard guard(vb::Model("idle", do_nothing), plain_root);
    guard.limit_fallbacks(0.5, 3);
    for (int call = 0; call < 2; ++call)
      EXPECT_EQ(guarded_roots(guard, {1, 4, 9}), (Values{1, 2, 3}));
    const Field root({0, 0, 0});
    EXPECT_TRUE(contains(error_of<std::runtime_error>(
                             [&] { guard(vb::in(Field({1, 4, 9}).view), vb::out(root.view)); }),
                         "3 of 3 calls (100%), and the limit is 50%"));
    EXPECT_EQ(root.values, (Values{1, 2, 3}));
  }
  const std::string printed = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(contains(printed, "idle: the model did not write root at (0, 0)"));
  EXPECT_TRUE(contains(printed, "the guard of idle: the routine made 3 of 3 calls"));
  EXPECT_EQ(std::count(printed.begin(), printed.end(), '\n'), 2);
}

TEST(GuardDeathTest, TheCountsArePrintedWhenTheHostCallsExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run_and_exit = [] {
    vb::Guard guard(vb::Model("idle", do_nothing), plain_root);
    guarded_roots(guard, {1, 4, 9});
    std::exit(0);
  };
  EXPECT_EXIT(run_and_exit(), testing::ExitedWithCode(0), "the routine made 1 of 1 calls");
}
