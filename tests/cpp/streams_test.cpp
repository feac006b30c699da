// A call with an instance runs on its stream. It needs CUDA.
#include <Kokkos_DualView.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>
#include <viewbridge/guard.hpp>
#include <viewbridge/shadow.hpp>

#include "gpu_scene.hpp"

namespace scene {

class Streams : public Scene {
 protected:
  /// `scenario` gives 1, and something else once the ordering is taken out.
  void prove(const std::function<double()>& scenario) {
    const auto outcome = [&](const char* mode) {
      write(exec, x, 0);
      write(exec, y, 0);
      Kokkos::fence();
      const OrderedBy ordering(mode);
      return scenario();
    };
    // These load the kernels and pass the audits, which wait. The next audit is call 16.
    for (int round = 0; round < 8; ++round) EXPECT_EQ(outcome("events"), 1) << round;
    EXPECT_EQ(outcome("events"), 1);
    EXPECT_EQ(outcome("fences"), 1);
    outcome("none");  // the default stream's first allocation may wait
    EXPECT_NE(outcome("none"), 1) << "this test would pass without any ordering";
  }

  /// The function adds 1 to a slowly written 2, and leaves 3 in `y`.
  void prove_step(const vb::Function& step) {
    prove([&] {
      write(exec, x, 2, 2 * slow);
      step(exec, vb::in(x), vb::out(y));
      return read(exec, y) - 2;
    });
  }

  /// Calls 2 to 17 include four audits.
  void expect_no_waits(const std::function<void()>& call) {
    call();
    prove_no_waits(call, 16);
  }
};

INSTANTIATE_TEST_SUITE_P(, Streams, testing::Values("torch", "cupy"));

TEST_P(Streams, TheInstanceIsCurrentInBothFrameworksAndOnlyDuringTheCall) {
  const vb::Function current = function(
      "lambda *_: f'{torch.cuda.current_stream().cuda_stream} "
      "{cupy.cuda.get_current_stream().ptr}'");
  const std::string handle = std::to_string(reinterpret_cast<std::uintptr_t>(exec.cuda_stream()));
  EXPECT_EQ(current.call<std::string>(exec, x), handle + " " + handle);
  EXPECT_THROW(function("lambda x: 1 / 0")(exec, x), vb::PythonError);
  EXPECT_EQ(current.call<std::string>(x), "0 0");
}

TEST_P(Streams, AFunctionThatWritesInPlaceIsInOrder) {
  prove_step(define("@takes()\ndef f(x, y): spin(SLOW); y[...] = x + 1"));
}

TEST_P(Streams, CastsAndReturnedArraysAreInOrder) {
  prove_step(define("@takes(dtype='float32')\ndef f(x, y): spin(SLOW); return x + 1"));
}

TEST_P(Streams, AStreamThatTheFunctionEntersIsInOrder) {
  for (const std::string way : {"with on_side():", "with side:"}) {
    prove_step(define("@takes(dtype='float32')\ndef f(x, y):\n  " + way +
                      " z = x + 1; spin(SLOW); y[...] = z"));
  }
}

TEST_P(Streams, AFunctionWithoutTakesIsInOrder) {
  for (const std::string reader : {"convert", "xp.from_dlpack", "cupy.asarray"}) {
    SCOPED_TRACE(reader);
    prove_step(define("def f(x, y):\n  x, y = map(" + reader +
                      ", (x, y)); z = x + 1\n  spin(SLOW); y[...] = z"));
  }
}

TEST_P(Streams, AReturnedNumberOrViewIsInOrder) {
  const vb::Function total = define("@takes()\ndef f(x): return x.sum() / 4");
  prove([&] {
    write(exec, x, 1, slow);
    return total.call<double>(exec, x);
  });
  const vb::Function made = define("@takes()\ndef f(x): z = x + 0; spin(SLOW); z += 1; return z");
  SCOPED_TRACE("a View");
  double value = 0;  // a new one each time, since the result gets the last one's memory
  prove([&] {
    write(exec, x, value += 2);
    return read(exec, made.call<Vector>(exec, x)) - value;
  });
}

TEST_P(Streams, AnArrayKeptOnOneInstanceIsReadyOnAnother) {
  execute(R"(
kept = full(0)
def relay(x, y, keeps):
    global kept
    if keeps:
        spin(SLOW)
        kept = x + 0
    else:
        y[...] = kept
)");
  prove_relay("takes()(relay)");
}

TEST_P(Streams, OnlyAFirstCallFollowsTheDefaultStream) {
  const std::string source = "@takes()\ndef f(y): y[...] = w";
  execute("w = full(-1); w += 1");
  define(source)(exec, y);
  const vb::Function step = define(source);
  for (int call = 0; call < 2; ++call) {
    Kokkos::fence();
    execute("spin(10 * SLOW); w += 1");
    step(exec, y);
    EXPECT_EQ(read(exec, y), 1) << call;
  }
}

TEST_P(Streams, ACallbackMayUseTheCallsInstanceOrTheDefaultOne) {
  for (const Kokkos::Cuda& space : {exec, Kokkos::Cuda()}) {
    const vb::Function step =
        define("@takes()\ndef f(x, y, fill): z = x + 0; fill(); y[...] = z + x");
    const auto fill = [&] { write(space, x, -1, slow / 2); };
    prove([&] {
      write(exec, x, 2, slow);
      step(exec, x, y, fill);
      return read(exec, y);
    });
    expect_no_waits([&] { step(exec, x, y, fill); });
  }
}

TEST_P(Streams, NeitherACallNorItsAuditsWaitForAnotherStream) {
  for (const std::string source :
       {"@takes()\ndef f(x, y): y[...] = x + 1",
        "@takes(dtype='float32')\ndef f(x, y): return x + 1",
        "@takes()\ndef f(x, y):\n  if x.shape: y[...] = x + 1",
        "@takes()\ndef f(x, y):\n  with on_side(): y[...] = x + 1",
        "def f(x, y): convert(y)[...] = convert(x) + 1", "def f(x, y): vb.deep_copy(y, x)"}) {
    SCOPED_TRACE(source);
    const vb::Function step = define(source);
    expect_no_waits([&] { step(exec, vb::in(x), vb::out(y)); });
  }
}

TEST_P(Streams, ShadowGuardAndDualViewsWaitForNothingElse) {
  const vb::Function step = define("@takes()\ndef f(x, y): y[...] = x * 0 + 1");
  const auto routine = [this](const auto&...) { write(exec, y, 1); };
  vb::Shadow shadow(step, routine);
  expect_no_waits([&] { shadow(exec, vb::in(x), vb::out(y)); });
  vb::Guard guard(step, routine);
  expect_no_waits([&] { guard(exec, vb::in(x), vb::out(y)); });

  Kokkos::DualView<double*> dual("dual", 4);
  const vb::Function copy = define("@takes()\ndef f(x, y): y[...] = x");
  expect_no_waits([&] {
    dual.view_host()(0) += 1;
    dual.modify_host();
    copy(exec, vb::in(dual), y);
    EXPECT_EQ(read(exec, y), dual.view_host()(0));
  });
}

TEST_P(Streams, AKernelThatWaitsForTheModelsOutputIsNoDeadlock) {
  const vb::Function step = define("@takes()\ndef f(x): x += 1");
  step(exec, x);
  EXPECT_TRUE(unblocks_receiver([&] { step(exec, x); }));
  EXPECT_FALSE(unblocks_receiver([&] { step(x); })) << "this call covers the whole device";
}

TEST_P(Streams, NothingElseWaitsForTheCall) {
  const vb::Function step = define("@takes()\ndef f(x, cycles): spin(cycles); x += 1");
  const auto is_overtaken = [&](long cycles) {
    step(exec, x, cycles);
    write(other, y, 1);
    read(other, y);
    return is_running(exec);
  };
  for (int round = 0; round < 4; ++round) is_overtaken(0);
  EXPECT_TRUE(is_overtaken(20 * slow));
  Kokkos::fence();
  step(x, slow);  // this call covers the whole device
  read(other, y);
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaSuccess);
}

TEST_P(Streams, TheChecksStillFindMistakes) {
  const auto mistake = [&](const std::string& body, const std::string& text) {
    const vb::Function step = define("@takes(dtype='float32')\ndef f(x, y): " + body);
    write(exec, x, body == "return x" ? 1e300 : 1, slow);
    return throws<vb::ConversionError>([&] { step(exec, vb::in(x), vb::out(y)); }, {text});
  };
  EXPECT_TRUE(mistake("y = x + 1", "neither written nor returned"));
  EXPECT_TRUE(mistake("return x", "too large for float32"));
  const vb::Function writer = define("@takes()\ndef f(x): spin(SLOW); x += 1");
  write(exec, x, 1);
  EXPECT_TRUE(throws<vb::ConversionError>([&] { writer(exec, vb::in(x)); }, {"read-only"}));
}

TEST_P(Streams, ACallSparesAnotherThreadsCapture) {
  const vb::Function step = define("@takes(dtype='float32')\ndef f(x, y): return x + 1");
  const Vector z("z", 4);
  EXPECT_TRUE(spares_capture(
      [&] {
        for (int round = 0; round < 5; ++round) step(exec, vb::in(x), vb::out(z));
      },
      true));
  EXPECT_EQ(read(exec, z), 1);
  const auto cover_device = [&] { EXPECT_ANY_THROW(function("lambda x: None")(z)); };
  EXPECT_FALSE(spares_capture(cover_device, true));
}

TEST_P(Streams, WhatACallAllocatesIsReusedOnItsStream) {
  const vb::Function step = define(R"(
places, matrix = set(), vb.asview(xp.diag(full(1)))
def f():
    places.add(vb.zeros(2**24, space="CudaSpace").__cuda_array_interface__["data"][0])
    return [vb.linalg.inv(matrix, check=False) for _ in range(70)][0][:, 0]
)");
  expect_no_waits([&] { EXPECT_EQ(read(exec, step.call<Vector>(exec)), 1); });
  EXPECT_LE(std::stoi(show("len(places)")), 2);  // one is from the call that fenced
}

TEST_P(Streams, ABareStreamOrdersAFunctionAndItsCasts) {
  const vb::Function step =
      define("@takes(dtype='float32')\ndef f(x, y): spin(SLOW); return x + 1");
  const vb::CudaStream stream(exec.cuda_stream(), exec.cuda_device());
  prove([&] {
    write(exec, x, 2, 2 * slow);
    step(stream, vb::in(x), vb::out(y));
    return read(exec, y) - 2;
  });
}

TEST_P(Streams, AnOutputThatIsNoLongerFilledKeepsItsOtherElements) {
  const vb::Function step = define(R"(
def fill(y): y[...] = float("nan")
@takes(dtype='float32')
def f(y, look): look(); fill(y)
)");
  double seen = 0;
  const auto look = [&] { seen = read(exec, y); };
  for (int round = 0; round < 4; ++round) {
    write(exec, y, 0.1);
    step(exec, vb::out(y), look);
    EXPECT_EQ(seen, 0.1);
    EXPECT_TRUE(std::isnan(read(exec, y)));
  }
  execute("def fill(y): y[1:] = 1");  // no audit reads this before call 8
  write(exec, y, 0.1);
  step(exec, vb::out(y), look);
  EXPECT_EQ(read(exec, y), 0.1);
  EXPECT_EQ(read(exec, Kokkos::subview(y, Kokkos::make_pair(1, 2))), 1);
}

TEST_P(Streams, AllInputsShareOneCastAndAllOutputsAnother) {
  static int casts = 0;
  std::vector<Vector> inputs;
  std::vector<Vector> outputs;
  for (int field = 0; field < 16; ++field) {
    write(exec, inputs.emplace_back("input", 4), field);
    outputs.emplace_back("output", 4);
  }
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](const char* name, std::uint32_t, std::uint64_t*) {
        casts += std::string(name) == "viewbridge::cast";
      });
  for (const std::string body :
       {"return [x + 1 for x in xs]", "for x, y in zip(xs, ys): y[...] = x + 1"}) {
    const vb::Function step = define("@takes(dtype='float32')\ndef f(xs, ys):\n  " + body);
    casts = 0;
    step(exec, vb::in(inputs), vb::out(outputs));
    EXPECT_EQ(casts, 2) << body;
    EXPECT_EQ(read(exec, outputs[15]), 16);
  }
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
}

// Once JAX has started, a thread of its own spoils any capture in the global mode every five
// seconds. So these run after all the others.
class StreamsWithJax : public Streams {};
INSTANTIATE_TEST_SUITE_P(, StreamsWithJax, testing::Values("torch"));

TEST_P(StreamsWithJax, JaxIsInOrderAndWaitsForNothingElse) {
  execute("import os; os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'] = 'false'");
  const vb::Function step = define("@vb.takes('jax', dtype='float32')\ndef f(x, y): return x + 1");
  prove_step(step);
  expect_no_waits([&] { step(exec, vb::in(x), vb::out(y)); });

  // DLPack orders the arguments. Only the host's wait covers an array that JAX already has.
  const Kokkos::View<float*, Kokkos::CudaSpace> field("field", 4);
  define("def f(view): global shared; shared = view.to_jax()")(field);
  const vb::Function reader = define("@vb.takes('jax')\ndef f(): return (shared + 0)[0]");
  float value = 0;
  prove([&] {
    write(exec, x, 0, 2 * slow);
    Kokkos::deep_copy(exec, field, ++value);
    return reader.call<double>(exec) - value + 1;
  });
  execute("del shared");
}

}  // namespace scene
