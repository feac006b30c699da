// The default checks that need a host. tests/call/ has the others.
#include <map>
#include <string>
#include <vector>
#include <viewbridge/guard.hpp>

#include "models.hpp"
#include "spaces.hpp"

namespace {

void set_first(const Vector& view, double value) {
  Kokkos::deep_copy(Kokkos::subview(view, 0), value);
}

TEST(Checks, AnOutArgumentIsNamedAtAnyDepth) {
  const std::map<std::string, std::vector<Vector>> fields{{"q", {Vector("a", 1), Vector("b", 1)}}};
  const vb::Function step = model("'xp'", "(v): v['q'][0][:] = 0; v['q'][1] = 1");
  EXPECT_TRUE(throws<Refused>([&] { step(vb::named("v", vb::out(fields))); },
                              {"argument v['q'][1] (\"b\")", "neither written"}));
}

TEST(Checks, ACallThatIsRefusedEarlyLeavesItsOutputsAsTheyWere) {
  const Vector y = filled("y", 2, 7);
  const vb::Function step = model("'xp'", "(y, a):\n  if a: y[:] = 1 / (a - 1)");
  EXPECT_THROW(step(vb::out(y), vb::named("a", 1), vb::named("a", 1)), Refused);
  EXPECT_THROW(step(vb::out(y), 1), vb::PythonError);
  EXPECT_EQ(read_memory(y), Values(2, 7));
}

TEST(Checks, AnUnmanagedViewMustNotBeKeptInAnyCall) {
  const Vector owner("owner", 2);
  const Vector unmanaged(owner.data(), 2);
  for (const vb::Function& keep :
       {model("torch_or_dpnp", "(v, keeps): global kept; kept = v[1:] if keeps else 0"),
        model("'xp'", "(v, keeps): global kept; kept = v[1:] if keeps else 0"),
        function("lambda v, keeps: globals().update(kept=v[1:] if keeps else 0)"),
        function("lambda v, keeps: globals().update(kept=v.to_xp() if keeps else 0)")}) {
    for (int call = 0; call < 4; ++call) keep(unmanaged, false);
    EXPECT_TRUE(throws<Refused>([&] { keep(unmanaged, true); }, {"argument 1", "unmanaged"}));
    EXPECT_NO_THROW(keep(owner, true));
    EXPECT_NO_THROW(keep(vb::to_python(unmanaged, owner), true));
  }
  execute("del kept");
}

TEST(Checks, GarbageAndResultsDoNotCountAsKeeping) {
  const Vector owner = filled("owner", 2, 3);
  const Vector unmanaged(owner.data(), 2);
  const vb::Function peek =
      model("torch_or_dpnp", "(v): cycle = [v]; cycle.append(cycle); return v[0]");
  const vb::Function loss = model(
      "'torch', grad=True", "(v): return (torch.ones_like(v).requires_grad_() * v).sum() / 2");
  for (const vb::Function& step : {peek, has_torch() ? loss : peek}) {
    for (int call = 0; call < 3; ++call) EXPECT_EQ(step.call<double>(unmanaged), 3);
  }
}

TEST(Checks, WhatACallbackWritesIsTheHostsOwn) {
  const Vector x("x", 2);
  const Vector y("y", 2);
  double count = 0;
  const auto exchange = [&] {
    set_first(x, ++count);
    Kokkos::deep_copy(y, 0);
  };
  for (const char* options : {"'xp'", "torch_or_dpnp", "torch_or_dpnp, dtype='float32'"}) {
    const vb::Function step = model(options, "(x, y, exchange): exchange(); return x[0]");
    for (int call = 0; call < 4; ++call) {
      const auto seen = step.call<double>(vb::in(x), vb::out(y), exchange);
      EXPECT_EQ(seen, count) << options;
    }
  }
  if (!has_torch()) return;  // only a tensor lets a function write to an input
  for (const char* body : {"x.numpy(force=True); x.data += 1; f()", "f(); x.data += 1"}) {
    const vb::Function step = model("'torch'", std::string("(x, f): ") + body);
    EXPECT_TRUE(throws<Refused>([&] { step(vb::in(x), exchange); }, {"read-only"})) << body;
  }
}

TEST(Checks, ACallbackAndAStagedFunctionSeeEachOthersWrites) {
  using Floats = Kokkos::View<float*>;
  for (const char* options : {"'xp', dtype='float32'", "torch_or_dpnp, dtype='float32'"}) {
    const Vector u("u", 5);
    const Vector seen("seen", 1);
    const auto exchange = [&](const Floats& given) {
      set_first(u, read_memory(u)[1] + 0.1);
      Kokkos::deep_copy(Kokkos::subview(given, 2), 5);
    };
    const vb::Function step =
        model(options, "(u, seen, f): u[1] = 2; f(u); seen[:] = u[0]; u[3] = 4");
    for (int call = 0; call < 3; ++call) {
      Kokkos::deep_copy(u, 0.3);
      step(vb::out(u), vb::out(seen), exchange);
      EXPECT_EQ(read_memory(u), (Values{2.1, 2, 5, 4, 0.3})) << options;
      EXPECT_EQ(read_memory(seen), Values{2.1F}) << options;
    }
  }
}

TEST(Checks, ACallbacksWriteSurvivesTheCopyOfAViewWithGaps) {
  const Kokkos::View<double**, Kokkos::LayoutRight, TorchSpace> state("state", 3, 2);
  const auto column = Kokkos::subview(state, Kokkos::ALL, 0);
  const auto exchange = [&] { Kokkos::deep_copy(Kokkos::subview(state, 0, 0), 7); };
  model("'torch'", "(y, f): torch.add(y, 1, out=y); f(); y[2] += y[0]")(column, exchange);
  EXPECT_EQ(read_memory(state), (Values{7, 0, 1, 0, 8, 0}));
}

TEST(Checks, AGuardFallsBackOnTheInputsAsTheyWere) {
  const Vector x = filled("x", 2, 280);
  const Vector y("y", 2);
  vb::Guard guard(model("torch_or_dpnp", "(x, y): x -= 273; y[:] = x"),
                  [](const Vector& from, const Vector& to) { Kokkos::deep_copy(to, from); });
  for (int call = 0; call < 3; ++call) guard(vb::in(x), vb::out(y));
  EXPECT_EQ(guard.fallbacks(), 3);
  EXPECT_EQ(read_memory(y), Values(2, 280));
}

TEST(Checks, AGeneratorMayOnlyBeAskedFor) {
  const Vector x("x", 1);
  const vb::Function step = model("'xp'", "(x): x += 1; yield");
  EXPECT_TRUE(throws<Refused>([&] { step(x); }, {"generator", "has not run"}));
  function("next")(step.call<vb::Object>(x));
  EXPECT_EQ(read_memory(x), Values{1});
}

}  // namespace
