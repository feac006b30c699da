// What differs on HIP and SYCL. It needs CuPy or dpnp, and `make test-ports` only compiles it.
#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <Kokkos_DualView.hpp>
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

#include "../library/guard_scenes.hpp"
#include "SelfTest.hpp"
#include "python_code.hpp"

using Device = Kokkos::DefaultExecutionSpace;
using Line = Kokkos::View<double*>;
using Rows = Kokkos::View<double**>;

const std::string self_test = SOURCES "/python/viewbridge/_commands/self_test";

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

Device new_instance() {
  return Kokkos::Experimental::partition_space(Device(), std::vector<int>{1})[0];
}

void add_one(const Device& instance, const Line& line) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<>(instance, 0, line.size()),
      KOKKOS_LAMBDA(std::size_t at) { line(at) += 1; });
}

bool all_equal(const Line& line, double value) {
  const auto values = on_host(line);
  return std::all_of(values.data(), values.data() + values.size(),
                     [=](double x) { return x == value; });
}

template <class Action>
int global_fences_in(const Action& action) {
  static int count = 0;
  count = 0;
  Kokkos::Tools::Experimental::set_begin_fence_callback(
      [](const char* name, std::uint32_t, std::uint64_t*) {
        count += std::strstr(name, "Unnamed Global Fence") != nullptr ? 1 : 0;
      });
  action();
  Kokkos::Tools::Experimental::set_begin_fence_callback(nullptr);
  return count;
}

vb::Function increment(const std::string& options) {
  execute("@vb.takes(" + options + ")\ndef increment(x, y): y[...] = x + 1");
  return function("increment");
}

TEST(Order, KernelsAndCallsTakeTurnsWithTwoFences) {
  const Line x("x", 1 << 20);
  const Line y("y", 1 << 20);
  const vb::Function step = increment("'xp'");
  for (int turn = 0; turn < 25; ++turn) {
    step(x, y);
    add_one(Device(), y);
    step(y, x);
  }
  const int one_fence = global_fences_in([] { Kokkos::fence(); });  // counts each back end
  EXPECT_EQ(global_fences_in([&] { step(x, y); }), 2 * one_fence);
  EXPECT_TRUE(all_equal(x, 75));
}

TEST(Order, ACallWithAnInstanceFencesNothingElse) {
  const Device instance = new_instance();
  for (const char* options : {"'xp'", "'xp', dtype='float32'"}) {
    const Line x("x", 1 << 20);
    const Line y("y", 1 << 20);
    const vb::Function step = increment(options);
    Kokkos::fence();
    for (int turn = 0; turn < 2; ++turn) step(instance, vb::in(x), vb::out(y));
    const auto take_turns = [&] {
      for (int turn = 0; turn < 25; ++turn) {
        step(instance, vb::in(x), vb::out(y));
        add_one(instance, y);
        step(instance, vb::in(y), vb::out(x));
      }
    };
    EXPECT_EQ(global_fences_in(take_turns), 0) << options;
    instance.fence();
    EXPECT_TRUE(all_equal(x, 75)) << options;
  }
}

TEST(Order, WeightsMadeOutsideACallWorkOnAnyInstance) {
  const Line x("x", 1000);
  execute("weights = vb.zeros(1000, space=vb." + show("v.space.name", x) + ").to_xp() + 2");
  execute("@vb.takes('xp')\ndef add(x): x += weights");
  for (const Device& instance : {new_instance(), new_instance()}) {
    function("add")(instance, x);
    instance.fence();
  }
  execute("del weights");
  EXPECT_TRUE(all_equal(x, 4));
}

/// As pybind11 and nanobind do: nothing but the death of the argument follows the call.
void call_bare(const std::string& name, const Line& line) {
  const vb::Object callee = evaluate(name);
  const vb::Gil gil;
  vb::detail::checked(PyObject_CallOneArg(callee.get(), vb::to_python(line).get()), "test code");
}

TEST(Order, ABareCallEndsBeforeTheNextKernel) {
  const Line x("x", 1 << 22);
  const Line seen("seen", x.size());
  function("lambda v: globals().update(earlier=v.to_xp())")(x);
  execute(R"(
import sys
xp = sys.modules[type(earlier).__module__.split('.')[0]]
kept = []
def keep(x): kept.append(x); return x
def by_interface(v):
  if xp.__name__ == 'cupy': return xp.asarray(v)
  return xp.ndarray(v.shape, v.dtype, buffer=sys.modules['dpctl'].memory.as_usm_memory(v)))");
  for (const std::string array :
       {"v.to_xp()", "keep(v.to_xp())", "keep(v).to_xp()[:]", "earlier", "keep(keep(v).to_xp())",
        "xp.from_dlpack(v)", "by_interface(v)"}) {
    execute("def slow(v):\n  x = " + array + "\n  for _ in range(20): x += 1");
    for (int turn = 0; turn < 3; ++turn) {
      Kokkos::deep_copy(Device(), x, 0);
      call_bare("slow", x);
      Kokkos::deep_copy(Device(), seen, x);
      EXPECT_TRUE(all_equal(seen, 20)) << array;
    }
  }
  execute("del kept, earlier");
}

TEST(Order, ADroppedResultFencesNothingAndOutlivesItsKernels) {
  const Line x("x", 1 << 20);
  const Device instance = new_instance();
  execute(
      "import sys; results = []\n"
      "@vb.takes('xp')\n"
      "def plus_one(x): y = x + 1; results.append(y); return y");
  const vb::Function plus_one = function("plus_one");
  Kokkos::fence();
  const auto take_turns = [&] {
    for (int turn = 0; turn < 20; ++turn) {
      const Line y = plus_one.call<Line>(instance, x);
      add_one(instance, y);
      Kokkos::deep_copy(instance, x, y);
    }
  };
  EXPECT_EQ(global_fences_in(take_turns), 0);
  // CuPy frees in the order of its stream, so its arrays need no holding.
  const std::string held = "sum(sys.getrefcount(results[at]) > 2 for at in range(20))";
  execute("held = " + held);  // before `show`, whose call releases it
  EXPECT_EQ(show("held"), vb::space_code<Device> == VB_HIP_SPACE ? "0" : "1");
  EXPECT_EQ(show(held), "0");
  EXPECT_TRUE(all_equal(x, 40));
}

#ifdef KOKKOS_ENABLE_SYCL
constexpr std::chrono::seconds patience(10);

// This and the next are why the host, and no event, orders dpnp's queue.
TEST(Order, ABlockedInstanceHoldsUpNoOtherThreadsCall) {
  const Device instances[] = {new_instance(), new_instance()};
  const Line lines[] = {Line("blocked", 1000), Line("free", 1000)};
  const Kokkos::View<int, Kokkos::SharedHostPinnedSpace> arrived("arrived");
  function("lambda v: globals().update(weights=v.to_dpnp() + 1)")(lines[0]);
  execute("@vb.takes('dpnp')\ndef add(x): x += weights");
  const vb::Function add = function("add");
  const auto call = [&](int which) {
    add(instances[which], lines[which]);
    instances[which].fence();
  };
  call(0);

  volatile int* const flag = arrived.data();
  instances[0].sycl_queue().single_task([flag] {
    while (*flag == 0) {
    }
  });
  auto blocked = std::async(std::launch::async, call, 0);
  EXPECT_EQ(blocked.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  auto other = std::async(std::launch::async, call, 1);
  EXPECT_EQ(other.wait_for(patience), std::future_status::ready);
  *flag = 1;
  blocked.get();
  other.get();
  execute("del weights");
  EXPECT_TRUE(all_equal(lines[0], 2));
  EXPECT_TRUE(all_equal(lines[1], 1));
}

TEST(Order, AFenceAfterACallNeedsNoGil) {
  const Line x("x", 1 << 22);
  execute("@vb.takes('dpnp')\ndef slow(x):\n  for _ in range(20): x += 1");
  const vb::Function slow = function("slow");
  std::future<void> fence;  // outlives the GIL, so that a failure is no hang
  const vb::Gil gil;
  slow(Device(), x);
  fence = std::async(std::launch::async, [] { Kokkos::fence(); });
  EXPECT_EQ(fence.wait_for(patience), std::future_status::ready);
}

TEST(Sharing, AnotherContextIsRefusedByName) {
  const sycl::device device = Device().sycl_queue().get_device();
  sycl::queue queue(sycl::context(device), device, sycl::property::queue::in_order());
  const Device instance(queue);
  const Kokkos::SYCLDeviceUSMSpace space(queue);
  const Rows x(Kokkos::view_alloc("x", space, instance), 4, 6);
  const Rows y(Kokkos::view_alloc("y", space, instance), 4, 12);
  const auto is_refused = [&](const auto& model) {
    return throws<std::runtime_error>([&] { model(instance, vb::in(x), vb::out(y)); },
                                      {"default context, got another"});
  };
  EXPECT_TRUE(is_refused(vb::Model(self_test + ".onnx")));
  EXPECT_TRUE(is_refused(function("vb.takes('dpnp')(lambda x, y: y + 1)")));
  EXPECT_TRUE(is_refused(function("vb.takes('dpnp', dtype='float32')(lambda x, y: y.fill(1))")));
  EXPECT_EQ(function("lambda x: x.size").call<int>(instance, x), 24);
}
#endif

TEST(Sharing, AFunctionReturnsANewArray) {
  const Line x("x", 1000);
  const Device instance = new_instance();
  const vb::Function plus_three = function("vb.takes('xp')(lambda x: x + 3)");
  EXPECT_TRUE(all_equal(plus_three.call<Line>(x), 3));
  const Line result = plus_three.call<Line>(instance, x);
  instance.fence();
  EXPECT_TRUE(all_equal(result, 3));
}

TEST(Sharing, NumPyReturnsManagedMemory) {
  using Managed = Kokkos::View<double*, Kokkos::SharedSpace>;
  const Managed x("x", 4);
  EXPECT_EQ(function("vb.takes('numpy')(lambda x: x[1:])").call<Managed>(x).data(), x.data() + 1);
}

TEST(Sharing, PythonHasDenormalsWhateverTheHostHas) {
  EXPECT_EQ(show("(np.array([3e-308]) / 16).view('i8')[0] != 0"), "True");
}

/// The rows of self_test.bits.
class StoredBits : public testing::Test {
 protected:
  StoredBits() {
    std::ifstream(self_test + ".bits", std::ios::binary)
        .read(reinterpret_cast<char*>(stored_), sizeof(stored_));
    const auto inputs = Kokkos::create_mirror(x);
    for (int row = 0; row < rows; ++row) {
      for (int at = 0; at < 6; ++at) inputs(row, at) = stored_[row][at];
    }
    Kokkos::deep_copy(x, inputs);
  }

  int wrong_in(const Rows& outputs) const {
    Kokkos::fence();
    const auto found = on_host(outputs);
    int wrong = 0;
    for (int row = 0; row < rows; ++row) {
      for (int at = 0; at < 12; ++at)
        wrong += std::memcmp(&found(row, at), &stored_[row][6 + at], 8) != 0;
    }
    return wrong;
  }

  static constexpr int rows = 37;
  const Rows x{"x", rows, 6};
  const Rows y{"y", rows, 12};

 private:
  double stored_[rows][18] = {};
};

TEST_F(StoredBits, ComeFromAnExportedModel) {
  const vb::Model model(self_test + ".onnx");
  model(vb::in(x), vb::out(y));
  EXPECT_EQ(wrong_in(y), 0);
  EXPECT_EQ(wrong_in(model.call<Rows>(vb::in(x))), 0);

  const Device instance = new_instance();
  Kokkos::deep_copy(instance, y, 0);
  EXPECT_EQ(global_fences_in([&] { model(instance, vb::in(x), vb::out(y)); }), 0);
  EXPECT_EQ(wrong_in(y), 0);
}

TEST_F(StoredBits, ComeFromTheDeviceSideOfADualView) {
  Kokkos::DualView<double**> dual("dual", rows, 12);
  vb::Model(self_test + ".onnx")(new_instance(), vb::in(x), vb::out(dual));
  EXPECT_EQ(wrong_in(dual.view_device()), 0);
}

void run_in_threads(const SelfTest& net, const Rows& x, const Rows& y) {
  Kokkos::parallel_for(
      x.extent(0), KOKKOS_LAMBDA(int row) {
        net(Kokkos::subview(x, row, Kokkos::ALL), Kokkos::subview(y, row, Kokkos::ALL));
      });
}

void run_in_teams(const SelfTest& net, const Rows& x, const Rows& y) {
  Kokkos::TeamPolicy<> policy(static_cast<int>(x.extent(0)), 32);
  policy.set_scratch_size(net.scratch_level(), Kokkos::PerTeam(net.scratch_bytes()));
  Kokkos::parallel_for(
      policy, KOKKOS_LAMBDA(const Kokkos::TeamPolicy<>::member_type& team) {
        const int row = team.league_rank();
        net(team, Kokkos::subview(x, row, Kokkos::ALL), Kokkos::subview(y, row, Kokkos::ALL));
      });
}

void run_in_a_batch(const SelfTest& net, const Rows& x, const Rows& y) {
  Kokkos::TeamPolicy<> policy(1, 32);
  policy.set_scratch_size(net.scratch_level(), Kokkos::PerTeam(net.batch_scratch_bytes()));
  Kokkos::parallel_for(
      policy,
      KOKKOS_LAMBDA(const Kokkos::TeamPolicy<>::member_type& team) { net.batch(team, x, y); });
}

TEST_F(StoredBits, ComeFromTheHostsOwnKernels) {
  for (const auto run : {&run_in_threads, &run_in_teams, &run_in_a_batch}) {
    Kokkos::deep_copy(y, 0);
    run(SelfTest(), x, y);
    EXPECT_EQ(wrong_in(y), 0);
  }
}

struct GpuMemory {
  static constexpr vb_space space = vb::space_code<Device>;
  explicit GpuMemory(std::size_t bytes) : storage("storage", bytes) {}
  void* data() const { return storage.data(); }
  static void copy(void* to, const void* from, std::size_t bytes) {
    Kokkos::fence();
    vb::detail::copy_raw_bytes(Device(), to, from, bytes);
  }

  Kokkos::View<char*> storage;
};

TEST(Guard, FindsTheBadRowsOfRandomCalls) { guard_scenes::play_many<GpuMemory>(20); }

// CTest runs this with VIEWBRIDGE_RECORD set.
TEST(Recording, HasTheValuesOfEachCall) {
  if (std::getenv("VIEWBRIDGE_RECORD") == nullptr) return;
  const Line x("x", 1000);
  const Device instance = new_instance();
  const vb::Recorded physics("physics", [](const Device& on, const Line& line, bool fails) {
    if (fails) throw std::domain_error("which puts the calls on the disk");
    add_one(on, line);
  });
  for (int turn = 0; turn < 3; ++turn) physics(instance, x, false);
  EXPECT_THROW(physics(instance, x, true), std::domain_error);
  execute("import os; calls = vb.Recording(os.environ['VIEWBRIDGE_RECORD'])");
  EXPECT_EQ(show("[float(call['outputs']['x'].mean()) for call in calls]"), "[1.0, 2.0, 3.0]");
}

TEST(Models, HaveTheBitsOfTheCpu) {
  execute("import runpy; check = runpy.run_path('" SOURCES
          "/dev/ports/same_bits.py')['differing']");
  EXPECT_EQ(show("check(v.space)", Line("x", 1)), "[]");
}
