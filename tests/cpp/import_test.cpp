#include <Kokkos_DynRankView.hpp>
#include <thread>
#include <vector>

#include "python_code.hpp"
#include "spaces.hpp"

namespace {

using Left = HostView<double**, Kokkos::LayoutLeft>;
using Right = HostView<double**>;
using Strided = HostView<double**, Kokkos::LayoutStride>;

template <class View>
View take(const std::string& expression) {
  return vb::from_python<View>(evaluate(expression).get());
}

template <class View>
testing::AssertionResult refuses(const std::string& expression,
                                 std::initializer_list<std::string> parts) {
  return throws<vb::ConversionError>([&] { take<View>(expression); }, parts);
}

class Import : public testing::Test {
  void SetUp() override { execute("import array, gc, torch, weakref"); }
};

TEST_F(Import, SharesMemoryWithAnyProducer) {
  for (const char* source : {"np.zeros(3)", "torch.zeros(3, dtype=torch.float64)",
                             "array.array('d', [0, 0, 0])", "memoryview(np.zeros(3))"}) {
    execute(std::string("source = ") + source);
    take<HostView<double*>>("source")(2) = 8;
    EXPECT_EQ(show("float(source[2])"), "8.0") << source;
  }
}

TEST_F(Import, Layouts) {
  for (const std::string grid :
       {"np.arange(24.).reshape(4, 6)", "torch.arange(24.).double().view(4, 6)"}) {
    EXPECT_EQ(take<Right>(grid)(1, 2), 8);
    EXPECT_EQ(take<Left>(grid + ".T")(2, 1), 8);
    EXPECT_EQ(take<Strided>(grid + "[:, ::2]")(1, 2), 10);
    EXPECT_TRUE(refuses<Right>(grid + "[:, ::2]", {"LayoutRight", "(48, 16)", "Use LayoutStride"}));
    EXPECT_TRUE(refuses<Right>(grid + "[:, :5]", {"LayoutRight", "(48, 8)"}));
    EXPECT_TRUE(refuses<Left>(grid, {"expected LayoutLeft", "Use LayoutRight"}));
  }
  EXPECT_TRUE(refuses<Strided>("np.ones((2, 2))[::-1]", {"negative stride", "(-16, 8)"}));
  using ConstStrided = HostView<const double**, Kokkos::LayoutStride>;
  EXPECT_EQ(take<ConstStrided>("np.broadcast_to(np.arange(3.), (2, 3))")(1, 2), 2);
}

TEST_F(Import, AnAxisOfLengthOneFitsBothLayouts) {
  for (const char* source : {"np.arange(9.)[None]", "np.arange(9.)[None][::-1]",
                             "torch.arange(9.).double().as_strided((1, 9), (77, 1))"}) {
    EXPECT_EQ(take<Right>(source)(0, 8), 8);
    EXPECT_EQ(take<Left>(source)(0, 8), 8);
    EXPECT_EQ(take<Strided>(source)(0, 8), 8);
  }
}

TEST_F(Import, RanksAndExtents) {
  EXPECT_EQ(take<HostView<double>>("np.array(4.)")(), 4);
  EXPECT_EQ((take<HostView<double* [3]>>("np.arange(6.).reshape(2, 3)")(1, 2)), 5);
  EXPECT_EQ((take<HostView<double[2][3]>>("np.arange(6.).reshape(2, 3)")(1, 0)), 3);
  EXPECT_EQ(
      take<HostView<double********>>("np.arange(256.).reshape([2] * 8)")(1, 0, 0, 0, 0, 0, 1, 1),
      131);
  EXPECT_EQ(take<Right>("torch.empty(0, 3).double()").extent(1), 3U);
  EXPECT_EQ(take<Strided>("np.empty((4, 0))").size(), 0U);
}

TEST_F(Import, DynRankView) {
  using View = Kokkos::DynRankView<double, Kokkos::LayoutStride, Kokkos::HostSpace>;
  execute("source = np.arange(24.).reshape(2, 3, 4)[:, :, ::2]; watch = weakref.ref(source)");
  {
    const View view = take<View>("source");
    execute("del source");
    EXPECT_EQ(view.rank(), 3U);
    EXPECT_EQ(view(1, 2, 1), 22);
    EXPECT_EQ(show("watch() is None"), "False");
  }
  EXPECT_EQ(show("watch() is None"), "True");
  EXPECT_EQ(take<View>("np.array(3.)")(), 3);
  using Dense = Kokkos::DynRankView<const double, Kokkos::LayoutLeft, Kokkos::HostSpace>;
  EXPECT_EQ(take<Dense>("np.arange(6.).reshape(2, 3).T")(2, 1), 5);
  EXPECT_TRUE(refuses<View>("np.ones([1] * 8)", {"rank 7 or less", "rank 8"}));
}

TEST_F(Import, RefusalsSayWhatWasExpectedAndWhatCame) {
  using Vector = HostView<double*>;
  EXPECT_TRUE(refuses<Vector>("np.arange(3)", {"from_python", "dtype float64", "int64", "Cast"}));
  EXPECT_TRUE(refuses<Vector>("np.ones((2, 3))", {"expected rank 1", "rank 2", "(2, 3)"}));
  EXPECT_TRUE((refuses<HostView<double* [3]>>("np.ones((2, 4))", {"(*, 3)", "(2, 4)"})));
  EXPECT_TRUE(refuses<Vector>("np.zeros(17, 'u1')[1:].view('f8')", {"alignment of 8", "1 past"}));
  EXPECT_TRUE(refuses<Vector>("np.broadcast_to(1., 1)", {"writable", "read-only", "const"}));
  EXPECT_TRUE(refuses<Vector>("[1., 2.]", {"expected an array", "list"}));
  EXPECT_TRUE(throws<vb::ConversionError>([] { vb::from_python<Vector>(nullptr); }, {"null"}));

  using Aligned = Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryTraits<Kokkos::Aligned>>;
  EXPECT_EQ(take<Aligned>("torch.ones(9).double()")(8), 1);
  EXPECT_TRUE(refuses<Aligned>("torch.ones(9).double()[1:]", {"alignment of 64", "8 past"}));
}

TEST_F(Import, AReadOnlyArrayMakesAConstView) {
  EXPECT_EQ(take<HostView<const double*>>("np.frombuffer(bytes(16))")(1), 0);
}

TEST_F(Import, TheViewKeepsItsOwnerAlive) {
  execute("source = np.arange(6.).reshape(2, 3); watch = weakref.ref(source)");
  Right view = take<Right>("source");
  execute("del source");
  HostView<const double*, Kokkos::LayoutStride> column = Kokkos::subview(view, Kokkos::ALL, 1);
  view = Right();
  EXPECT_EQ(show("watch() is None"), "False");
  EXPECT_EQ(column(1), 4);
  std::thread([&] { column = decltype(column)(); }).join();
  EXPECT_EQ(show("watch() is None"), "True");
}

TEST_F(Import, KokkosTreatsTheViewAsItsOwn) {
  execute("source = np.arange(3.)");
  auto view = take<HostView<double*>>("source");
  const auto mirror = Kokkos::create_mirror(view);
  Kokkos::deep_copy(mirror, view);
  EXPECT_EQ(mirror(2), 2);
  Kokkos::resize(view, 5);
  EXPECT_EQ(view(2), 2);
}

TEST_F(Import, RoundTripsBuildNoChainOfOwners) {
  using Vector = HostView<double*>;
  for (const char* identity : {"lambda v: v", "np.asarray", "np.from_dlpack", "vb.to_torch",
                               "vb.takes('torch')(lambda t: t)"}) {
    const vb::Function step = function(identity);
    const Vector original("state", 4);
    const Vector first = step.call<Vector>(original);
    Vector state = first;
    for (int round = 0; round < 5; ++round) {
      state = vb::from_python<Vector>(step.call<vb::Object>(step.call<Vector>(state)).get());
    }
    EXPECT_EQ(state.label(), "state");
    EXPECT_EQ(state.data(), original.data());
    EXPECT_EQ(state.use_count(), 2) << identity;  // it shares the count of `first`
    EXPECT_EQ(original.use_count(), 2) << identity;
  }
}

TEST_F(Import, ASharedTensorCannotGrow) {
  execute("source = torch.ones(2)");
  const auto view = take<HostView<float*>>("source");
  EXPECT_TRUE(throws<vb::PythonError>([] { execute("source.resize_(1000)"); }, {"not resizable"}));
  EXPECT_EQ(view(1), 1);
}

TEST_F(Import, AFailedCallKeepsItsError) {
  const vb::Object failing = evaluate("lambda: 1 / 0");
  const vb::Gil gil;
  EXPECT_TRUE(throws<vb::PythonError>(
      [&] { vb::from_python<Right>(PyObject_CallNoArgs(failing.get())); }, {"ZeroDivisionError"}));
}

TEST_F(Import, AReturnedTensorIsDetached) {
  const vb::Function model = function("lambda: torch.ones(2, requires_grad=True) * 3");
  EXPECT_EQ(model.call<HostView<float*>>()(1), 3);
}

TEST_F(Import, WaitAcceptsOnlyArrays) {
  const Kokkos::DefaultExecutionSpace space;
  vb::wait(space, evaluate("np.ones(2)").get());
  EXPECT_TRUE(
      throws<vb::ConversionError>([&] { vb::wait(space, evaluate("3").get()); }, {"wait", "int"}));
}

#ifdef KOKKOS_ENABLE_CUDA
TEST_F(Import, GpuProducers) {
  using Device = Kokkos::View<double*, Kokkos::CudaSpace>;
  execute("import cupy as cp, numba.cuda");
  for (const char* source : {"cp.arange(3.)", "torch.arange(3., device='cuda').double()",
                             "numba.cuda.to_device(np.arange(3.))"}) {
    EXPECT_EQ(read_memory(take<Device>(source)), (std::vector<double>{0, 1, 2})) << source;
    EXPECT_TRUE(refuses<HostView<double*>>(source, {"HostSpace", "CudaSpace"}));
    EXPECT_TRUE((refuses<Kokkos::View<double*, Kokkos::CudaUVMSpace>>(source, {"CudaUVMSpace"})));
  }
  EXPECT_TRUE(refuses<Device>("np.ones(3)", {"in CudaSpace", "got HostSpace"}));
  using DeviceStrided = Kokkos::View<double*, Kokkos::LayoutStride, Kokkos::CudaSpace>;
  EXPECT_TRUE(refuses<DeviceStrided>("cp.arange(3.)[::-1]", {"negative stride", "(-8,)"}));
  EXPECT_EQ(take<Device>("cp.empty(0)").size(), 0U);

  using Pinned = Kokkos::View<double*, Kokkos::CudaHostPinnedSpace>;
  EXPECT_EQ(take<Pinned>("torch.ones(2).double().pin_memory()")(1), 1);
  EXPECT_EQ(take<Pinned>("torch.ones(2).double().pin_memory().numpy()")(1), 1);
  EXPECT_EQ(take<HostView<double*>>("torch.ones(2).double().pin_memory()")(1), 1);
  EXPECT_TRUE(refuses<Pinned>("np.ones(2)", {"CudaHostPinnedSpace", "got HostSpace"}));

  using Managed = Kokkos::View<double*, Kokkos::CudaUVMSpace>;
  const Managed managed("managed", 2);
  for (const char* reader : {"vb.to_torch", "vb.to_cupy", "vb.to_numpy"}) {
    EXPECT_EQ(function(reader).call<Managed>(managed).data(), managed.data());
    EXPECT_EQ(function(reader).call<Device>(managed).data(), managed.data());
  }
}
#endif

}  // namespace
