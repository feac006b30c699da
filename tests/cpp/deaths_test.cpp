// What the death of an array waits for, and when its memory is freed. It needs CUDA.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gpu_scene.hpp"

namespace scene {

class Deaths : public Scene {
 protected:
  void expect_quiet(const std::function<void()>& make, const std::function<void()>& drop) {
    make();
    EXPECT_TRUE(passes_blocked_stream(drop));
    for (const bool on_other_thread : {false, true}) {
      make();
      EXPECT_TRUE(spares_capture(drop, on_other_thread)) << on_other_thread;
    }
  }

  static void collect() { execute("del held; gc.collect()"); }

  /// Its result has an owner that frees at once, and that is in `alive` until then.
  static vb::Function foreign_maker() {
    return define(R"(
import weakref
memory, alive = cupy.empty(2**28), weakref.WeakSet()
class Foreign:
    def __init__(self, count):
        self.__cuda_array_interface__ = memory[:count].__cuda_array_interface__ | {"stream": None}
def f(count):
    alive.add(made := Foreign(count))
    return made
)");
  }
};

INSTANTIATE_TEST_SUITE_P(, Deaths, testing::Values("torch", "cupy"));

TEST_P(Deaths, TheyWaitForNoOtherStreamAndSpareCaptures) {
  function("lambda: None")(exec);  // before any such call, the death of 2 GiB frees them
  for (const std::string made :
       {"vb.zeros(9, space='CudaSpace')", "vb.zeros(2**28, space='CudaSpace')",
        "vb.zeros(9, space='CudaUVMSpace')", "vb.zeros(9, space='CudaHostPinnedSpace')",
        "convert(vb.zeros(9, space='CudaSpace'))", "vb.asview(full(1))",
        "vb.linalg.inv(vb.asview(xp.diag(full(1))))"}) {
    SCOPED_TRACE(made);
    expect_quiet([&] { execute("held = [" + made + "]; held.append(held)"); }, &collect);
  }
  const vb::Function keep = define("def f(view): global held; held = [view, convert(view)]");
  expect_quiet([&] { keep(x); }, &collect);

  const vb::Function hold = define("def f(view): global held; held = [view]; held.append(held)");
  const auto expect_quiet_end = [&](auto space) {
    SCOPED_TRACE(std::string("the last reference to a View in ") + space.name());
    expect_quiet([&] { hold(exec, Kokkos::View<double*, decltype(space)>("last", 4)); }, &collect);
  };
  expect_quiet_end(Kokkos::CudaSpace());
  expect_quiet_end(Kokkos::CudaHostPinnedSpace());
  expect_quiet_end(Kokkos::HostSpace());

  SCOPED_TRACE("from_python");
  Vector imported;
  expect_quiet([&] { imported = vb::from_python<Vector>(evaluate("full(1)").get()); },
               [&] { imported = Vector(); });
  SCOPED_TRACE("to_python");
  vb::Object exported;
  expect_quiet([&] { exported = vb::to_python(y); }, [&] { exported = vb::Object(); });
}

TEST_P(Deaths, AModelOrAGraphWaitsForNoOtherStreamAndSparesCaptures) {
  expect_quiet(
      [&] {
        execute("held = takes(graph=True, dtype='float32')(lambda x, y: x + 1)");
        const vb::Function step = function("held");
        for (int round = 0; round < 5; ++round) step(exec, vb::in(x), vb::out(y));
      },
      &collect);
  SCOPED_TRACE("an exported model");
  execute("path = r'''" SOURCES "/python/viewbridge/_commands/self_test.onnx'''");
  expect_quiet([] { execute("held = vb.Model(path); held(cupy.ones((37, 6)))"); }, &collect);
}

TEST_P(Deaths, KokkosGetsItsMemoryBackAtAFenceOrOnceTooMuchWaits) {
  const vb::Function hold = define("def f(view): global held; held = view");
  static int freed = 0;
  const auto freed_after = [&](std::size_t count) {
    hold(exec, Vector("dropped", count));
    execute("del held");
    return freed;
  };
  execute("vb.fence()");
  freed = 0;
  Kokkos::Tools::Experimental::set_deallocate_data_callback(
      [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t) {
        freed += std::string(label) == "dropped";
      });
  EXPECT_EQ(freed_after(4), 0);
  execute("vb.fence()");
  EXPECT_EQ(freed, 1);
  constexpr std::size_t half_a_gibibyte = (std::size_t{1} << 29U) / sizeof(double);
  EXPECT_EQ(freed_after(half_a_gibibyte), 1);
  EXPECT_EQ(freed_after(half_a_gibibyte), 3);
  Kokkos::Tools::Experimental::set_deallocate_data_callback(nullptr);
}

TEST_P(Deaths, AnOwnerThatFreesSparesACapture) {
  void* data = nullptr;
  ASSERT_EQ(cudaMalloc(&data, sizeof(double)), cudaSuccess);
  vb::Object exported =
      vb::to_python(Vector(static_cast<double*>(data), 1), std::shared_ptr<void>(data, &cudaFree));
  EXPECT_TRUE(spares_capture([&] { exported = vb::Object(); }, true));
}

TEST_P(Deaths, KokkosFreesNothingWhileAFunctionIsCaptured) {
  using OnHost = Kokkos::View<double*, Kokkos::HostSpace>;
  const vb::Function hold = define("def f(view): vb.held.append(view)");
  execute("vb.held = []");
  for (int round = 0; round < 2; ++round) {
    const OnHost large(Kokkos::view_alloc(Kokkos::WithoutInitializing, "large"), 1 << 27);
    hold(exec, Kokkos::subview(large, Kokkos::make_pair(0, 1)));
  }
  // A graph would keep the Views of a name that it can see.
  const vb::Function step =
      define("@takes(graph=True)\ndef f(x): x += 1; del getattr(vb, 'held')[:1]");
  for (int round = 0; round < 5; ++round) step(exec, x);  // the second captures
  EXPECT_EQ(read(exec, x), 5);
  execute("del vb.held; vb.fence()");
}

TEST_P(Deaths, DeadResultsWaitForTheirOwnStreamAlone) {
  const vb::Function make = foreign_maker();
  const vb::Function idle = function("lambda: None");
  const vb::Function count_alive = function("lambda: len(alive)");
  execute("vb.fence()");
  {
    std::vector<Vector> results{make.call<Vector>(other, 1 << 28)};
    while (results.size() < 1200) results.push_back(make.call<Vector>(other, 4));
  }
  EXPECT_TRUE(passes_blocked_stream([&] { idle(exec); }));
  EXPECT_TRUE(spares_capture([&] { idle(exec); }, true));
  write(other, y, 1, 10 * slow);
  idle(exec);
  EXPECT_TRUE(is_running(other));
  EXPECT_EQ(count_alive.call<int>(exec), 1200);
  idle(other);
  EXPECT_FALSE(is_running(other));
  EXPECT_EQ(count_alive.call<int>(exec), 0);
}

TEST_P(Deaths, ResultsOfStreamsThatNeverComeAgainAreReleased) {
  const vb::Function make = foreign_maker();
  for (int round = 0; round < 1200; ++round) {
    cudaStream_t stream = nullptr;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    make.call<Vector>(vb::CudaStream(stream, exec.cuda_device()), 4);
    cudaStreamDestroy(stream);
  }
  EXPECT_LT(function("lambda: len(alive)").call<int>(exec), 1100);
  execute("vb.fence()");
  EXPECT_EQ(show("len(alive)"), "0");
}

}  // namespace scene
