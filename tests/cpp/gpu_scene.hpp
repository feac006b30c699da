// A host on a GPU, with kernels slow enough to lose any race and one that blocks its stream.
#pragma once

#include <cuda_runtime.h>
#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <string>
#include <thread>
#include <viewbridge/core/cuda_stream.hpp>

#include "python_code.hpp"

namespace scene {

using Vector = Kokkos::View<double*, Kokkos::CudaSpace>;

constexpr long slow = 60'000'000;  // cycles, about 30 ms

static __global__ void write_late(double* to, int count, double value, long cycles) {
  for (const long start = clock64(); clock64() - start < cycles;) {
  }
  for (int index = 0; index < count; ++index) to[index] = value;
}

static __global__ void copy_first(double* to, const double* from) { *to = *from; }

constexpr long two_seconds = 4'000'000'000;

/// Gives up, so that a deadlock fails its test and no more.
static __global__ void await_change(const volatile double* value, double old, int* has_seen,
                                    long patience) {
  for (const long start = clock64(); *value == old && clock64() - start < patience;) {
  }
  *has_seen = *value != old ? 1 : 0;
}

/// An instance that CUDA does not order against the default stream.
inline Kokkos::Cuda own_instance() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return Kokkos::Cuda(stream);
}

inline void write(const Kokkos::Cuda& exec, const Vector& to, double value, long cycles = 0) {
  write_late<<<1, 1, 0, exec.cuda_stream()>>>(to.data(), static_cast<int>(to.size()), value,
                                              cycles);
}

/// The first element, as the next kernel on `exec` sees it.
inline double read(const Kokkos::Cuda& exec, const Vector& from) {
  static double* const seen = [] {
    void* pinned = nullptr;
    cudaMallocHost(&pinned, sizeof(double));
    return static_cast<double*>(pinned);
  }();
  copy_first<<<1, 1, 0, exec.cuda_stream()>>>(seen, from.data());
  EXPECT_EQ(cudaStreamSynchronize(exec.cuda_stream()), cudaSuccess);
  return *seen;
}

inline bool is_running(const Kokkos::Cuda& exec) {
  return cudaStreamQuery(exec.cuda_stream()) == cudaErrorNotReady;
}

/// Sets how the library orders, for a scope.
struct OrderedBy {
  explicit OrderedBy(const std::string& mode) { set(mode); }
  ~OrderedBy() { set("events"); }
  OrderedBy(const OrderedBy&) = delete;
  OrderedBy& operator=(const OrderedBy&) = delete;

  static void set(const std::string& mode) {
    execute("import sys; sys.path.append(r'''" SOURCES "/tests/support'''); import hooks");
    execute("hooks.exchange('ordering_mode', hooks.OrderingMode." + mode + ")");
  }
};

/// Each test runs for PyTorch and for CuPy, which Python knows as `xp`.
class Scene : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    execute(std::string("framework = '") + GetParam() + "'\n" + R"(
import functools, gc, cupy, torch
xp = globals()[framework]
takes = functools.partial(vb.takes, framework)
convert = getattr(vb, "to_" + framework)
torch.cuda.init()
if framework == "torch":
    side = torch.cuda.Stream()
    on_side = lambda: torch.cuda.stream(side)
    spin = torch.cuda._sleep
    full = lambda value: torch.full((4,), value, dtype=torch.float64, device="cuda")
else:
    side = cupy.cuda.Stream(non_blocking=True)
    on_side = lambda: side
    kernel = cupy.RawKernel("""extern "C" __global__ void spin(long long cycles) {
        for (const long long start = clock64(); clock64() - start < cycles;) {} }""", "spin")
    spin = lambda cycles: kernel((1,), (1,), (cycles,))
    full = lambda value: cupy.full(4, float(value))
SLOW = 60_000_000
spin(0)
)");
    write(exec, x, 0);
    read(exec, x);
    await_change<<<1, 1>>>(x.data(), 1, has_seen_.data(),
                           0);  // loading a kernel waits for the device
    Kokkos::fence();
  }
  void TearDown() override { EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess); }

  /// `source` defines `f`.
  static vb::Function define(const std::string& source) {
    execute(source);
    return function("f");
  }

  /// Whether `action`, and then the work on `exec`, end while another stream is blocked.
  template <class Action>
  bool passes_blocked_stream(const Action& action, long patience = two_seconds) {
    Kokkos::fence();
    gate_(0) = 0;
    await_change<<<1, 1, 0, other.cuda_stream()>>>(gate_.data(), 0, has_seen_.data(), patience);
    action();
    read(exec, x);
    gate_(0) = 1;
    other.fence();
    return has_seen_(0) == 1;
  }

  /// `action` passes, and no longer once the library fences.
  template <class Action>
  void prove_no_waits(const Action& action, int rounds) {
    EXPECT_TRUE(passes_blocked_stream([&] {
      for (int round = 0; round < rounds; ++round) action();
    }));
    const OrderedBy fences("fences");
    EXPECT_FALSE(passes_blocked_stream(action, two_seconds / 8)) << "no wait fails this test";
  }

  /// The function keeps `x` slowly in a call on one instance, and gives it to `y` on the other.
  void prove_relay(const std::string& expression) {
    double value = 0;
    const auto count_misses = [&](const vb::Function& keep, const vb::Function& fetch) {
      int misses = 0;
      for (int round = 0; round < 12; ++round) {
        write(exec, x, ++value);
        keep(exec, x, y, true);
        fetch(other, x, y, false);
        misses += read(other, y) != value ? 1 : 0;
      }
      Kokkos::fence();
      return misses;
    };
    const vb::Function relay = function(expression);
    EXPECT_EQ(count_misses(relay, relay), 0);
    const vb::Function stranger = function(expression);  // nothing orders two functions
    for (int round = 0; round < 3; ++round) stranger(other, x, y, false);
    EXPECT_GT(count_misses(relay, stranger), 0) << "this test would pass without any ordering";
  }

  /// Whether a kernel on another stream that waits for `x` to change sees that, as a posted
  /// receive would.
  template <class Action>
  bool unblocks_receiver(const Action& action) {
    write(exec, x, 0);
    Kokkos::fence();
    await_change<<<1, 1, 0, other.cuda_stream()>>>(x.data(), 0, has_seen_.data(), two_seconds);
    action();
    Kokkos::fence();
    return has_seen_(0) == 1;
  }

  /// Whether the capture of another stream, in CUDA's strictest mode, survives `action`.
  template <class Action>
  bool spares_capture(const Action& action, bool on_other_thread) {
    Kokkos::fence();
    cudaStreamBeginCapture(other.cuda_stream(), cudaStreamCaptureModeGlobal);
    write(other, y, 1);
    const auto attempt = [&] { EXPECT_NO_THROW(action()); };
    on_other_thread ? std::thread(attempt).join() : attempt();
    cudaGraph_t graph = nullptr;
    const bool has_survived = cudaStreamEndCapture(other.cuda_stream(), &graph) == cudaSuccess;
    if (has_survived) cudaGraphDestroy(graph);
    cudaGetLastError();
    return has_survived;
  }

  const Kokkos::Cuda exec = own_instance();
  const Kokkos::Cuda other = own_instance();
  Vector x{"x", 4};
  Vector y{"y", 4};

 private:
  Kokkos::View<double*, Kokkos::CudaHostPinnedSpace> gate_{"gate", 1};
  Kokkos::View<int*, Kokkos::CudaHostPinnedSpace> has_seen_{"has_seen", 1};
};

}  // namespace scene
