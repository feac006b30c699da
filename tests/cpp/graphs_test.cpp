// `takes(graph=True)`, and calls while the host captures. It needs CUDA.
#include <functional>
#include <future>
#include <utility>
#include <vector>

#include "gpu_scene.hpp"

namespace scene {

class Graphs : public Scene {
 protected:
  /// `f` counts its runs, and may use the weights `w`.
  static vb::Function graphed(const std::string& parameters, const std::string& body,
                              const std::string& options = "") {
    return define("runs, w = 0, full(2)\n@takes(graph=True, " + options + ")\ndef f(" + parameters +
                  "):\n  global runs, w; runs += 1\n  " + body);
  }
  static int runs() { return std::stoi(show("runs")); }

  /// One of the first calls is refused with that cause, and the GPU still works.
  void expect_refusal(const std::function<void()>& call, const std::string& cause) {
    EXPECT_TRUE(throws<vb::ConversionError>(
        [&] {
          for (int round = 0; round < 3; ++round) call();
        },
        {"graph=True", cause}));
    const vb::Function step = graphed("x", "x += 1");
    write(exec, x, 0);
    for (int round = 0; round < 5; ++round) step(exec, x);
    EXPECT_EQ(read(exec, x), 5);
  }

  /// The host's own graph of what `action` queues on `exec`.
  cudaGraphExec_t captured_by_host(const std::function<void()>& action) {
    cudaStreamBeginCapture(exec.cuda_stream(), cudaStreamCaptureModeGlobal);
    EXPECT_NO_THROW(action());
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(exec.cuda_stream(), &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiateWithFlags(&executable, graph, 0), cudaSuccess);
    cudaGraphDestroy(graph);
    return executable;
  }
};

INSTANTIATE_TEST_SUITE_P(, Graphs, testing::Values("torch", "cupy"));

TEST_P(Graphs, EachCallDoesItsWorkOnceAndPythonStopsRunning) {
  const vb::Function step = graphed("x, dt", "x += dt * w");
  for (int round = 1; round <= 50; ++round) {
    step(exec, x, 0.5);
    ASSERT_EQ(read(exec, x), round);
  }
  EXPECT_EQ(runs(), 4);  // a plain call, the capture and two checks
}

TEST_P(Graphs, AReplayIsInOrderOnAnyInstanceAndWithNone) {
  const vb::Function step = graphed("x, y", "spin(SLOW // 9); return x + 1", "dtype='float32'");
  const Kokkos::Cuda legacy(cudaStream_t{nullptr});
  for (const Kokkos::Cuda& space : {exec, Kokkos::Cuda(), legacy}) {
    for (int round = 0; round < 12; ++round) {
      write(space, x, round, slow / 9);
      round < 6 ? step(space, vb::in(x), vb::out(y)) : step(vb::in(x), vb::out(y));
      ASSERT_EQ(read(space, y), round + 1);
    }
  }
  const OrderedBy nothing("none");
  for (const double value : {20, 30}) {
    write(exec, x, value, 4 * slow);
    value == 20 ? step(vb::in(x), vb::out(y)) : step(exec, vb::in(x), vb::out(y));
    EXPECT_NE(read(exec, y), value + 1) << "this test would pass without any ordering";
  }
}

TEST_P(Graphs, StateKeptOnOneInstanceIsReadyOnAnother) {
  execute(R"(
kept = full(0)
def relay(x, y, keeps):
    if keeps:
        spin(SLOW)
        kept[...] = x
    else:
        y[...] = kept
)");
  prove_relay("takes(graph=True)(relay)");
}

TEST_P(Graphs, AReplayNeedsNoGilAndNoOtherStream) {
  const vb::Function step = graphed("x", "x += 1");
  const vb::Model model = step;
  step(exec, x);
  for (int round = 0; round < 2; ++round) step(exec, x);
  EXPECT_TRUE(passes_blocked_stream([&] {
    std::future<void> replays;
    const vb::Gil gil;
    replays = std::async(std::launch::async, [&] {
      step(exec, x);
      model(exec, x);
    });
    EXPECT_EQ(replays.wait_for(std::chrono::seconds(1)), std::future_status::ready);
  }));
  EXPECT_EQ(read(exec, x), 5);
}

TEST_P(Graphs, ACaptureWaitsForNoOtherStream) {
  const vb::Function step = graphed("x, y", "y[...] = x + w");
  for (int round = 0; round < 3; ++round) step(exec, vb::in(x), vb::out(y));
  prove_no_waits([&] { step(exec, vb::in(y), vb::out(x)); }, 5);
}

TEST_P(Graphs, NoChangeOfArgumentsOrWeightsIsMissed) {
  const vb::Function step = graphed("x, y, dt", "return x + dt * w", "dtype='float32'");
  double weight = 2;
  for (int round = 0; round < 120; ++round) {
    const double dt = 1 + (round / 10 % 3);
    if (round % 40 == 39) y = Vector("y", 4);
    if (round % 25 == 24) {
      execute("w += 1; torch.cuda.synchronize()");
      ++weight;
    }
    write(exec, x, round);
    step(exec, vb::in(x), vb::out(y), dt);
    ASSERT_EQ(read(exec, y), round + (dt * weight)) << round;
    std::swap(x, y);
  }
}

TEST_P(Graphs, NoNewValueOfANameIsMissed) {
  for (const std::string container : {"{0: 1.0}", "[1.0]"}) {
    execute("table = " + container + R"(
class Net:
    shared = 1.0
    def __init__(self, gain): self.gain = gain
    def __call__(self, x): return x * self.gain * self.shared
def close(factor=1.0):
    def double():
        nonlocal factor
        factor *= 2
    return lambda: factor, double
scale, net, (closed, double) = 1.0, Net(1.0), close()
)");
    const vb::Function step = graphed("y", "y[...] = net(w) * scale * table[0] * closed()");
    double expected = 1;
    for (const std::string change :
         {"pass", "scale *= 2", "net.gain *= 2", "net = Net(net.gain * 2)", "Net.shared *= 2",
          "table[0] *= 2", "double()", "w = w * 2",
          "setattr(w, 'data', w * 2) if xp is torch else double()"}) {
      SCOPED_TRACE(container + ", " + change);
      execute(change + "; torch.cuda.synchronize(); runs = 0");
      expected *= 2;
      for (int round = 0; round < 8; ++round) {
        execute("unrelated = " + std::to_string(round));
        step(exec, vb::out(y));
        ASSERT_EQ(read(exec, y), expected) << round;
      }
      EXPECT_EQ(runs(), 4);
    }
    for (int round = 0; round < 8; ++round) {
      execute("scale *= 2");
      step(exec, vb::out(y));
      ASSERT_EQ(read(exec, y), expected *= 2);
    }
    EXPECT_EQ(runs(), 12);  // a name that changes in every step costs no capture
  }
}

TEST_P(Graphs, StateOnTheGpuAdvancesOnceInEachCall) {
  const vb::Function step = graphed("y", "w += 1; y[...] = w");
  for (int round = 1; round <= 8; ++round) {
    step(exec, vb::out(y));
    ASSERT_EQ(read(exec, y), 2 + round);
  }
}

TEST_P(Graphs, OtherWorkDoesNotGetAGraphsMemory) {
  const vb::Function step = graphed("x, y", "with on_side(): y[...] = (x + 1) * 2 + 1");
  for (int round = 0; round < 3; ++round) step(exec, x, y);
  execute("torch.cuda.empty_cache(); cupy.get_default_memory_pool().free_all_blocks()");
  define("def f(): global held; held = [full(7) for _ in range(50)]")(exec);
  write(exec, x, 1, slow);
  step(exec, x, y);
  EXPECT_EQ(read(exec, y), 5);
  EXPECT_EQ(show("all(float(one.sum()) == 28 for one in held)"), "True");
}

TEST_P(Graphs, ALayerItsGradientAndLinalgCanBeCaptured) {
  const vb::Function forces = define(R"(
net = torch.nn.Linear(4, 4).cuda().double()
torch.nn.init.ones_(net.weight)
@vb.takes("torch", grad=True, graph=True)
def f(x, y):
    z = x.clone().requires_grad_()
    return torch.autograd.grad(net(z * z).sum(), z)[0]
)");
  const vb::Function solve = graphed("x, y", "return vb.linalg.solve(xp.diag(w), x, check=False)");
  for (int round = 1; round < 7; ++round) {
    write(exec, x, round);
    forces(exec, vb::in(x), vb::out(y));
    EXPECT_EQ(read(exec, y), 8 * round);
    solve(exec, vb::in(x), vb::out(y));
    EXPECT_EQ(read(exec, y), round / 2.0);
  }
}

TEST_P(Graphs, WhatAGraphCannotHoldIsRefused) {
  const auto refuse = [&](const std::string& body, const std::string& cause) {
    SCOPED_TRACE(body);
    const vb::Function step = graphed("x", body);
    expect_refusal([&] { step(exec, x); }, cause);
  };
  refuse("x += x.sum().item()", "host wait");
  refuse("vb.fence()", "whole device");
  refuse("x += 1; return 1.5", "returned a float");
  refuse("x += runs", "different values for argument 1");
  refuse("w = w + x", "keeps a new array");
  refuse("x += torch.rand_like(x) if xp is torch else cupy.random.rand(4)", "random");
  const vb::Function any = graphed("x, *rest", "return x.sum()");
  expect_refusal([&] { any.call<double>(exec, x); }, "asks for a result");
  expect_refusal([&] { any(exec, x, [] {}); }, "argument 2 is a callback");
  expect_refusal([&] { any(exec, x, evaluate("[]")); }, "argument 2 is a Python object");
}

TEST_P(Graphs, AnOverflowInAReplayIsReported) {
  const vb::Function step = graphed("x, y", "return x + 1", "dtype='float32'");
  for (int round = 0; round < 5; ++round) step(exec, vb::in(x), vb::out(y));
  write(exec, x, 1e300);
  step(exec, vb::in(x), vb::out(y));
  exec.fence();
  EXPECT_TRUE(
      throws<vb::ConversionError>([&] { step(exec, vb::in(x), vb::out(y)); }, {"too large"}));
}

TEST_P(Graphs, TheCacheIsBoundedAndReusesTheMemoryOfOldGraphs) {
  execute("staged = set(); address = lambda x: x.data_ptr() if xp is torch else x.data.ptr");
  const vb::Function step =
      graphed("x, y, dt", "staged.add(address(x)); return x + dt", "dtype='float32'");
  for (int call = 0; call < 800; ++call) step(exec, vb::in(x), vb::out(y), call / 2);
  EXPECT_EQ(read(exec, y), 399);
  EXPECT_LT(std::stoi(show("len(staged)")), 200);
}

TEST_P(Graphs, ACallJoinsTheHostsGraphWhichKeepsItsMemory) {
  execute("staged = []; address = lambda x: x.data_ptr() if xp is torch else x.data.ptr");
  const vb::Function step =
      graphed("x, y, dt", "staged.append(address(x)); return x + dt * w", "dtype='float32'");
  for (int round = 0; round < 2; ++round) step(exec, vb::in(x), vb::out(y), 1);
  const cudaGraphExec_t graph = captured_by_host([&] {
    write(exec, x, 3, slow);
    step(exec, vb::in(x), vb::out(y), 1);
    write(exec, x, 0);
  });
  // These evict it, and their captures would take its buffers.
  for (int call = 4; call < 160; ++call) step(exec, vb::in(x), vb::out(y), call / 2);
  EXPECT_EQ(show("staged.count(staged[1])"), "1");
  cudaGraphLaunch(graph, exec.cuda_stream());
  EXPECT_EQ(read(exec, y), 5);
  cudaGraphExecDestroy(graph);
}

TEST_P(Graphs, TheHostsGraphKeepsWeightsThatTheFunctionHasDropped) {
  execute("import types, weakref; net = types.ModuleType('net'); net.w = full(2)");
  execute("old = weakref.ref(net)");
  const vb::Function step = graphed("x", "x += net.w");
  for (int round = 0; round < 3; ++round) step(exec, x);
  const cudaGraphExec_t graph = captured_by_host([&] { step(exec, x); });
  execute("net = types.ModuleType('net'); net.w = full(7); torch.cuda.synchronize()");
  for (int round = 0; round < 3; ++round) step(exec, x);
  EXPECT_EQ(show("old() is not None"), "True");
  write(exec, x, 0);
  cudaGraphLaunch(graph, exec.cuda_stream());
  EXPECT_EQ(read(exec, x), 2);
  cudaGraphExecDestroy(graph);
}

TEST_P(Graphs, TheHostsCaptureSurvivesARefusal) {
  const vb::Function unseen = graphed("x", "x += 1");
  const vb::Function plain = define("@takes()\ndef f(x): x += 1");
  const cudaGraphExec_t graph = captured_by_host([&] {
    EXPECT_TRUE(throws<vb::ConversionError>([&] { unseen(exec, x); }, {"twice before"}));
    EXPECT_TRUE(throws<vb::ConversionError>([&] { plain(exec, x); }, {"being captured"}));
    write(exec, x, 3);
  });
  cudaGraphLaunch(graph, exec.cuda_stream());
  EXPECT_EQ(read(exec, x), 3);
  cudaGraphExecDestroy(graph);
}

}  // namespace scene
