#include <thread>

#include "fields.hpp"

TEST(Threads, ShareAModelAGuardAndAShadow) {
  constexpr int thread_count = 8;
  constexpr int rounds = 40;
  for (const vb::Model& model : root_models()) {
    vb::Guard guard(model, safe_root);
    vb::Shadow shadow(model, safe_root);
    const auto work = [&](int number) {
      for (int round = 0; round < rounds; ++round) {
        const int size = 3 * (1 + (number * round) % 50);
        const Field x(Values(size, number * number)), negative(Values(size, -1));
        Field root{Values(size)};
        const vb::Model copy = model;  // NOLINT(performance-unnecessary-copy-initialization)
        copy(vb::in(x.view), vb::out(root.view));
        EXPECT_EQ(root.values, Values(size, number));
        guard(vb::in(negative.view), vb::out(root.view));
        EXPECT_EQ(root.values, Values(size));
        shadow(vb::in(x.view), vb::out(root.view));
        EXPECT_EQ(root.values, Values(size, number));
        EXPECT_EQ(shadow.failures(), 0);
        EXPECT_REFUSAL(model(x.view), "expected");
      }
    };
    std::vector<std::thread> threads;
    for (int number = 0; number < thread_count; ++number) threads.emplace_back(work, number);
    for (std::thread& thread : threads) thread.join();
    EXPECT_EQ(guard.fallbacks(), thread_count * rounds);
    EXPECT_EQ(shadow.calls(), thread_count * rounds);
    EXPECT_EQ(shadow.errors().at(0).max_error, 0);
  }
}
