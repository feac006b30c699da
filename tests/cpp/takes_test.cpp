// What `takes` does to C++ Views. tests/python/function/test_reuse.py has what Python can do to the
// arrays.
#include <vector>

#include "memory_in_use.hpp"
#include "python_code.hpp"
#include "spaces.hpp"

namespace {

template <class Space>
class Takes : public testing::Test {
 protected:
  using Vector = Kokkos::View<double*, Space>;

  template <class Check>
  static void for_each_framework(const std::string& definition, const Check& check) {
    execute(definition);
    for (const std::string& framework : {std::string("xp"), torch_for<Space>()}) {
      SCOPED_TRACE(framework);
      check(function("vb.takes('" + framework + "')(model)"));
    }
  }
};
TYPED_TEST_SUITE(Takes, Spaces, );

TYPED_TEST(Takes, UseCountIsRestored) {
  this->for_each_framework("def model(x):\n  x += 1\n  return x", [](const vb::Function& model) {
    const typename TestFixture::Vector view("view", 2);
    for (int call = 0; call < 5; ++call) {
      model(view);
      EXPECT_EQ(view.use_count(), 1);
    }
    EXPECT_EQ(read_memory(view), std::vector<double>(2, 5));
  });
}

TYPED_TEST(Takes, AKeptArrayOutlivesRealloc) {
  const char* definition =
      "kept = []\ndef model(x, keep):\n  x += 1\n  if keep: kept.append(x[1:])";
  this->for_each_framework(definition, [](const vb::Function& model) {
    typename TestFixture::Vector view("view", 3);
    for (int call = 0; call < 4; ++call) model(view, call == 3);
    EXPECT_EQ(view.use_count(), 2);
    Kokkos::realloc(view, 4);
    for (int call = 0; call < 3; ++call) model(view, false);
    EXPECT_EQ(show("vb.to_numpy(kept.pop(), copy=True).tolist()"), "[4.0, 4.0]");
    EXPECT_EQ(read_memory(view), std::vector<double>(4, 3));
  });
}

TYPED_TEST(Takes, ReallocIsSeenEvenAtTheSameAddress) {
  const char* definition = "def model(x):\n  x += 1\n  return len(x)";
  this->for_each_framework(definition, [](const vb::Function& model) {
    typename TestFixture::Vector view("view", 1);
    for (const int extent : {8, 7, 8, 8, 0, 9}) {
      view = decltype(view)();
      Kokkos::realloc(view, extent);
      for (int call = 0; call < 3; ++call) EXPECT_EQ(model.call<int>(view), extent);
      EXPECT_EQ(read_memory(view), std::vector<double>(extent, 3));
    }
  });
}

TYPED_TEST(Takes, UpdatingFromAModelHoldsMemoryFlat) {
  if (!has_torch<TypeParam>()) return;  // dpnp has no autograd
  const Kokkos::View<double**, TypeParam> x("x", 64, 256);
  const Kokkos::View<double**, TypeParam> y("y", 64, 256);
  execute(
      "import torch\n"
      "net = torch.nn.Linear(256, 256, dtype=torch.float64, device='" +
      show("v.to_torch().device", x) +
      "')\n"
      "def update(x, y):\n  x += net(y)");
  const auto megabytes = [] {
    return host_megabytes() +
           function("lambda: torch.cuda.memory_allocated() / 1e6").call<double>();
  };
  for (const std::string grad : {"False", "True"}) {
    // The copy of `y` is what a growing graph would pile up: 131 kB a call.
    const vb::Function update =
        function("vb.takes('torch', grad=" + grad + ")(lambda x, y: update(x, y.clone()))");
    for (int call = 0; call < 50; ++call) update(x, vb::in(y));
    const double before = megabytes();
    for (int call = 0; call < 1000; ++call) update(x, vb::in(y));
    EXPECT_LT(megabytes() - before, 20) << "grad=" << grad;
    EXPECT_EQ(x.use_count(), 1);
    EXPECT_EQ(y.use_count(), 1);
  }
}

TEST(Takes, FreshViewsHoldMemoryFlat) {
  execute("def echo(x):\n  x[1] = x[0]");
  for (const auto& [framework, many] : {std::pair("numpy", 500'000), std::pair("torch", 20'000)}) {
    const int calls = is_sanitized() ? 3000 : many;
    const vb::Function echo = function(std::string("vb.takes('") + framework + "')(echo)");
    double before = 0;
    for (int call = 0; call < calls; ++call) {
      if (call == 1000) before = host_megabytes();
      const HostView<double*> view(Kokkos::view_alloc("fresh", Kokkos::WithoutInitializing),
                                   10'000 + (call % 3));
      view(0) = call;
      echo(view);
      ASSERT_EQ(view(1), call);
    }
    EXPECT_LT(host_megabytes() - before, 10) << framework;
  }
}

TEST(Takes, MethodsAndObjectsTakeTheFastPathToo) {
  execute(
      "class Model:\n"
      "  scale = 3\n"
      "  @vb.takes('numpy')\n"
      "  def step(self, x, y):\n"
      "    x[:] = self.scale\n"
      "    return str((type(y).__name__, y.flags.writeable))\n"
      "model = Model()");
  const HostView<double*> view("view", 1);
  const vb::Function step("__main__", "model.step");
  EXPECT_EQ(step.call<std::string>(view, vb::to_python(view)), "('ndarray', True)");
  EXPECT_EQ(step.call<std::string>(view, vb::in(view)), "('ndarray', False)");
  EXPECT_EQ(view(0), 3);
}

TEST(Takes, ARefusalNamesTheArgument) {
  execute("@vb.takes('cupy')\ndef step(dt, humidity): pass");
  const HostView<double*> view("humidity", 1);
  EXPECT_TRUE(
      throws<vb::ConversionError>([&] { vb::Function("__main__", "step")(1, view); },
                                  {"__main__.step, argument 2 (\"humidity\")", "HostSpace"}));
  EXPECT_EQ(view.use_count(), 1);
}

}  // namespace
