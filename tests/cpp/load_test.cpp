// What a long run does: many calls and many threads, with memory that stays flat.
#include <algorithm>
#include <atomic>
#include <future>
#include <random>
#include <string>
#include <vector>

#include "memory_in_use.hpp"
#include "python_code.hpp"
#include "spaces.hpp"

namespace {

/// Runs `work(count)`, after a tenth as much that fills every cache.
template <class Work>
void expect_flat_memory(int count, double allowed_megabytes, const Work& work) {
  const auto collect = [] { execute("import gc; gc.collect()"); };
  work(count / 10);
  collect();
  const double host = host_megabytes();
  const double device = device_megabytes();
  work(count);
  collect();
  testing::Test::RecordProperty("host_growth_mb", std::to_string(host_megabytes() - host));
  EXPECT_LT(host_megabytes() - host, allowed_megabytes);
  EXPECT_LT(device_megabytes() - device, allowed_megabytes);
}

template <class Space>
Kokkos::View<double*, Space> unfilled(std::size_t extent) {
  return Kokkos::View<double*, Space>(Kokkos::view_alloc("field", Kokkos::WithoutInitializing),
                                      extent);
}

/// Calls with a random one of more Views than `takes` has cache entries, and keeps replacing them.
template <class Space, class Call>
void call_with_changing_views(int calls, const Call& call) {
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Kokkos::View<double*, Space>> views(1500);
  expect_flat_memory(calls, 4, [&](int count) {
    for (int turn = 0; turn < count; ++turn) {
      auto& view = views[random() % views.size()];
      if (!view.data() || turn % 32 == 0) view = unfilled<Space>(2 + (random() % 64));
      ASSERT_TRUE(call(view, turn)) << "call " << turn;
      ASSERT_EQ(view.use_count(), 1);
    }
  });
}

TEST(Load, TenMillionCallsWithChangingViews) {
  execute("def echo(x):\n  x[-1] = x[0]");
  const vb::Function echo = function("vb.takes('numpy')(echo)");
  // A sanitizer makes each call many times slower, and finds a fault the first time.
  const int calls = is_sanitized() ? 100'000 : 10'000'000;
  call_with_changing_views<Kokkos::HostSpace>(calls, [&](const auto& view, int turn) {
    view(0) = turn;
    echo(view);
    return view(view.size() - 1) == turn;
  });
}

TEST(Load, EachFrameworkGetsTheChangingViewsOfTheDefaultSpace) {
  for (const std::string callee : {"vb.takes('xp')(len)", "vb.takes('torch')(torch.numel)",
                                   "lambda view: len(view.to_xp())"}) {
    if (!has_torch() && callee.find("torch") != std::string::npos) continue;
    SCOPED_TRACE(callee);
    execute("import torch");
    const vb::Function length = function(callee);
    call_with_changing_views<DefaultSpace>(
        is_sanitized() ? 20'000 : 100'000,
        [&](const auto& view, int) { return length.call<std::size_t>(view) == view.size(); });
  }
}

const char* const threaded_models = R"(
import threading, torch
from viewbridge import linalg, tools

@vb.takes("numpy")
def add(x, value):
    x += value

@vb.takes("torch")
def add_and_keep(x, value):
    global kept  # so that another thread drops it
    kept = x.add_(value)

@vb.takes("numpy", dtype="float32")
@tools.region("model")
def halve(x, half):
    return x / 2

def solve(a, b, x):
    linalg.solve(a, b, out=x)

def fail(x):
    raise ValueError(x[0])

def profile(action):
    with tools.Memory(), Regions():
        action()

class Regions(tools.Tool):
    def push_region(self, name):
        assert name

    def allocate_data(self, handle, label, ptr, size):
        assert size >= 0
)";

/// One thread's own Views, and each kind of work with its result checked.
class Worker {
 public:
  explicit Worker(unsigned seed) : random_(seed) {}

  void work(int turns) {
    for (int turn = 0; turn < turns && !testing::Test::HasFailure(); ++turn) {
      const double value = static_cast<double>(random_() % 1000);
      switch (random_() % 4) {
        case 0:
          call(value);
          break;
        case 1:
          convert(value);
          break;
        case 2:
          solve(value);
          break;
        default:
          profile_([&] { fail(value); });
      }
    }
  }

  int staged_calls = 0;

 private:
  HostView<double*> filled(double value) {
    const HostView<double*> view = unfilled<Kokkos::HostSpace>(1 + (random_() % 100));
    std::fill_n(view.data(), view.size(), value);
    return view;
  }

  void call(double value) {
    const HostView<double*> view = filled(value);
    const HostView<double*> half = unfilled<Kokkos::HostSpace>(view.size());
    std::fill_n(half.data(), half.size(), 0);
    add_(view, 1);
    halve_(vb::in(view), vb::out(half));
    ++staged_calls;
    EXPECT_EQ(half(half.size() - 1), (value + 1) / 2);
  }

  void convert(double value) {
    const auto owned_by_numpy = full_.call<HostView<double*>>(1 + (random_() % 100), value);
    const vb::Object object = vb::to_python(owned_by_numpy);
    add_and_keep_(object, 2);
    EXPECT_EQ(vb::from_python<HostView<const double*>>(object.get())(0), value + 2);
  }

  /// The batch goes to the shared threads and the vector kernels, and the one matrix to LAPACK.
  void solve(double value) {
    const auto [batch, order] = random_() % 8 == 0 ? std::pair(1000, 8) : std::pair(1, 40);
    const auto stack = [batch = batch, order = order](const char* label, int columns, double fill) {
      HostView<double***> view(Kokkos::view_alloc(std::string(label), Kokkos::WithoutInitializing),
                               batch, order, columns);
      std::fill_n(view.data(), view.size(), fill);
      return view;
    };
    const auto a = stack("a", order, 1);
    const auto x = stack("x", 1, -1);
    for (int row = 0; row < batch * order; ++row) a(row / order, row % order, row % order) += 1;
    solve_(vb::in(a), stack("b", 1, value), x);
    EXPECT_NEAR(x(batch - 1, order - 1, 0), value / (order + 1), 1e-10);
  }

  void fail(double value) {
    EXPECT_TRUE(throws<vb::PythonError>([&] { fail_(filled(value)); },
                                        {"ValueError", std::to_string(static_cast<int>(value))}));
  }

  std::minstd_rand random_;
  vb::Function add_{"__main__", "add"};
  vb::Function add_and_keep_{"__main__", "add_and_keep"};
  vb::Function halve_{"__main__", "halve"};
  vb::Function solve_{"__main__", "solve"};
  vb::Function fail_{"__main__", "fail"};
  vb::Function profile_{"__main__", "profile"};
  vb::Function full_{"numpy", "full"};
};

// A deadlock ends in CTest's time limit.
TEST(Load, EightThreadsCallConvertSolveAndProfileAtOnce) {
  execute(threaded_models);
  execute("timer = tools.Timer().start()");
  std::atomic<int> staged_calls = 0;
  unsigned seed = 0;
  expect_flat_memory(is_sanitized() ? 200 : 2000, 8, [&](int turns) {
    std::vector<std::future<void>> threads(8);
    for (std::future<void>& thread : threads) {
      thread = std::async(std::launch::async, [&staged_calls, turns, seed = ++seed] {
        Worker worker(seed);
        worker.work(turns);
        staged_calls += worker.staged_calls;
      });
    }
    for (std::future<void>& thread : threads) thread.get();
  });
  execute("timer.stop(); del kept");
  EXPECT_EQ(show("sum(row['calls'] for row in timer.tables()['times'] if row['name'] == 'model')"),
            std::to_string(staged_calls));
}

}  // namespace
