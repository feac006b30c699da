// An exported model on each kind of CUDA memory and of instance. It needs CUDA.
#include <Kokkos_DualView.hpp>
#include <algorithm>
#include <string>
#include <vector>

#include "gpu_scene.hpp"

namespace scene {

template <class Space>
using Rows = Kokkos::View<double**, Kokkos::LayoutLeft, Space>;
using Device = Rows<Kokkos::CudaSpace>;
using Pinned = Rows<Kokkos::CudaHostPinnedSpace>;
using Managed = Rows<Kokkos::CudaUVMSpace>;
using Host = Rows<Kokkos::HostSpace>;

class Exported : public testing::Test {
 protected:
  void SetUp() override {
    // Compiling, and loading a kernel, would outlast the slow one.
    model(exec, vb::in(x), vb::out(y));
    fill_late(x);
    Kokkos::fence();
  }
  void TearDown() override { EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess); }

  /// Queues a slow kernel that gives every input a new value.
  template <class View>
  void fill_late(const View& inputs, long cycles = slow) {
    value += 0.125;
    write_late<<<1, 1, 0, exec.cuda_stream()>>>(inputs.data(), rows * 6, value, cycles);
  }

  /// Whether these are the CPU's outputs for `value`. It waits for nothing.
  testing::AssertionResult are_right(const double* outputs) const {
    const Values found(outputs, outputs + (rows * 12));
    const Host inputs("inputs", rows, 6);
    const Host wanted("wanted", rows, 12);
    std::fill_n(inputs.data(), inputs.size(), value);
    model(vb::in(inputs), vb::out(wanted));
    if (std::equal(found.begin(), found.end(), wanted.data())) return testing::AssertionSuccess();
    return testing::AssertionFailure() << found[0] << " for " << wanted(0, 0);
  }

  /// As the next work on `exec` sees them.
  testing::AssertionResult are_right_on_stream(const double* outputs) const {
    Values found(rows * 12);
    cudaMemcpyAsync(found.data(), outputs, found.size() * sizeof(double), cudaMemcpyDefault,
                    exec.cuda_stream());
    cudaStreamSynchronize(exec.cuda_stream());
    return are_right(found.data());
  }

  /// `scenario` succeeds, and fails once the ordering is taken out.
  template <class Scenario>
  void prove(const Scenario& scenario) {
    for (const std::string mode : {"events", "none"}) {
      const OrderedBy ordering(mode);
      scenario();  // it may allocate, which may wait
      Kokkos::fence();
      EXPECT_EQ(static_cast<bool>(scenario()), mode == "events") << mode;
      Kokkos::fence();
    }
  }

  /// `call` returns while its input is still being written, unless the library fences.
  template <class View, class Call>
  void prove_no_wait(const View& inputs, const Call& call) {
    for (const std::string mode : {"events", "fences"}) {
      const OrderedBy ordering(mode);
      fill_late(inputs, 10 * slow);
      call();
      EXPECT_EQ(is_running(exec), mode == "events");
      Kokkos::fence();
    }
    prove([&] {
      fill_late(inputs);
      call();
      return are_right_on_stream(y.data());
    });
  }

  using Values = std::vector<double>;
  static constexpr int rows = 37;
  const vb::Model model{SOURCES "/python/viewbridge/_commands/self_test.onnx"};
  const Kokkos::Cuda exec = own_instance();
  const vb::CudaStream stream{exec.cuda_stream(), exec.cuda_device()};
  const Device x{"x", rows, 6};
  const Device y{"y", rows, 12};
  double value = 0;
};

TEST_F(Exported, ABareStreamOrdersTheCallAndTheHostDoesNotWait) {
  prove_no_wait(x, [&] { model(stream, vb::in(x), vb::out(y)); });
}

TEST_F(Exported, AResultOnTheDeviceIsInOrder) {
  const auto scenario = [&](const auto&... instance) {
    fill_late(x);
    return are_right_on_stream(model.call<Device>(instance..., vb::in(x)).data());
  };
  prove([&] { return scenario(exec); });
  prove(scenario);
}

TEST_F(Exported, AKernelWorksOnPinnedMemoryBesideTheDevices) {
  const Pinned inputs("inputs", rows, 6);
  const Pinned outputs("outputs", rows, 12);
  prove_no_wait(inputs, [&] { model(exec, vb::in(inputs), vb::out(y)); });
  prove([&] {
    fill_late(x);
    model(exec, vb::in(x), vb::out(outputs));
    exec.fence();
    return are_right(outputs.data());
  });
}

TEST_F(Exported, TheCpuWaitsForPinnedMemoryAlone) {
  const Pinned inputs("inputs", rows, 6);
  const Pinned outputs("outputs", rows, 12);
  const auto scenario = [&](const auto&... instance) {
    fill_late(inputs);
    model(instance..., vb::in(inputs), vb::out(outputs));
    return are_right(outputs.data());
  };
  prove([&] { return scenario(exec); });
  prove(scenario);
}

TEST_F(Exported, WithNoInstanceTheHostMayReadWhatItSharesAtOnce) {
  const auto prove_for = [&](const auto& outputs) {
    prove([&] {
      fill_late(x);
      model(vb::in(x), vb::out(outputs));
      return are_right(outputs.data());
    });
  };
  prove_for(Pinned("pinned", rows, 12));
  prove_for(Managed("managed", rows, 12));
  prove([&] {
    fill_late(x);
    return are_right(model.call<Pinned>(vb::in(x)).data());
  });
}

TEST_F(Exported, DualViewsAreSyncedAndMarkedOnTheDevice) {
  Kokkos::DualView<double**> inputs("inputs", rows, 6);
  Kokkos::DualView<double**> outputs("outputs", rows, 12);
  const auto expect_right = [&](const auto& instance) {
    value += 0.125;
    std::fill_n(inputs.view_host().data(), rows * 6, value);
    inputs.modify_host();
    model(instance, vb::in(inputs), vb::out(outputs));
    EXPECT_FALSE(inputs.need_sync_device());
    EXPECT_TRUE(outputs.need_sync_host());
    EXPECT_TRUE(are_right_on_stream(outputs.view_device().data()));
  };
  expect_right(exec);
  write(Kokkos::Cuda(), Vector(x.data(), 1), 0, slow);  // a sync queued behind this would be late
  expect_right(stream);
}

}  // namespace scene
