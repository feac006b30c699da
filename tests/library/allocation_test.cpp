// A sanitizer's hook sees malloc and every form of new, and leaves its own checks of them on.
#include <cstddef>

#include "fields.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] int __sanitizer_install_malloc_and_free_hooks(
    void (*)(const volatile void*, std::size_t), void (*)(const volatile void*));

class SteadyCall : public testing::Test {
 protected:
  void SetUp() override {
    if (__sanitizer_install_malloc_and_free_hooks == nullptr) GTEST_SKIP() << "needs a sanitizer";
    static const int is_installed = __sanitizer_install_malloc_and_free_hooks(
        [](const volatile void*, std::size_t) { ++count; }, [](const volatile void*) {});
    ASSERT_TRUE(is_installed);
    ASSERT_GT(allocations_of([] { vb::Model(MODELS "sum.onnx"); }), 0);
  }

  /// In the calls after the first.
  template <class Action>
  static int allocations_of(const Action& action) {
    action();
    count = 0;
    for (int round = 0; round < 3; ++round) action();
    return count;
  }

  static inline thread_local int count = 0;
  Field x{Values(300, 1)}, y{Values(300, 2)}, mixed{Values(300)}, total{Values(100), {100}};
};

TEST_F(SteadyCall, OfARoutineAllocatesNothing) {
  using View = const vb::AnyView&;
  const vb::Model model([](View a, View b, View c, View d) {
    *data_of(c) = *data_of(d) = *data_of(a) + *data_of(b);
  });
  const auto call = [&] {
    model(vb::in(x.view), vb::in(y.view), vb::out(mixed.view), vb::out(total.view));
  };
  EXPECT_EQ(allocations_of(call), 0);
  EXPECT_EQ(total.values[0], 3);
}

TEST_F(SteadyCall, OfAnAdjointAllocatesNothing) {
  const vb::Model adjoint = vb::Model(MODELS "blend.onnx").adjoint();
  Field by_y{Values(300)};
  Field by_gain{Values(1), {}};
  const auto call = [&] {
    adjoint(x.view, y.view, 2, y.view, 0, vb::out(mixed.view), vb::out(by_y.view),
            vb::out(by_gain.view));
  };
  EXPECT_EQ(allocations_of(call), 0);
  EXPECT_EQ(by_gain.values[0], 600);
}

TEST_F(SteadyCall, OfAFileAllocatesNothing) {
  const vb::Model blend(MODELS "blend.onnx");
  const vb::Model sum(MODELS "sum.onnx");
  const auto first = vb::out(mixed.view);
  EXPECT_EQ(allocations_of([&] { blend(x.view, y.view, 2, first, vb::out(total.view)); }), 0);
  EXPECT_EQ(allocations_of([&] { blend(x.view, y.view, 2, vb::named("mixed", first)); }), 0);
  EXPECT_EQ(allocations_of([&] { sum.call<double>(x.view); }), 0);
  EXPECT_EQ(mixed.values, Values(300, 4));
}
