#include <Kokkos_DynRankView.hpp>
#include <memory>
#include <vector>
#include <viewbridge/pykokkos.hpp>

#include "python_code.hpp"
#include "spaces.hpp"

namespace {

template <class View>
std::string geometry(const View& view) {
  return show("v.shape, v.strides, v.layout.name", view);
}

template <class View>
std::string values(const View& view) {
  return show("vb.to_numpy(v.to_xp(), copy=True).tolist()", view);
}

template <class Space>
class Export : public testing::Test {};
TYPED_TEST_SUITE(Export, Spaces, );

TYPED_TEST(Export, WritesLandInCpp) {
  const Kokkos::View<double*, TypeParam> first("first", 2);
  const Kokkos::View<double*, TypeParam> second("second", 3);
  execute("def add_one(a, b):\n  vb.to_xp(a)[:] += 1\n  b.to_" + torch_for<TypeParam>() +
          "()[:] += 1");
  function("add_one")(first, numbered(second));
  EXPECT_EQ(read_memory(first), (std::vector<double>{1, 1}));
  EXPECT_EQ(read_memory(second), (std::vector<double>{1, 2, 3}));
}

TYPED_TEST(Export, HasLabelAndSpace) {
  const Kokkos::View<double*, TypeParam> view("temperature", 2);
  EXPECT_EQ(show("type(v) is vb.View, v.label, v.space.name, v.readonly", view),
            std::string("(True, 'temperature', '") + TypeParam::name() + "Space', False)");
}

TYPED_TEST(Export, LayoutsAndSubviewsKeepTheirElements) {
  const auto right = numbered(Kokkos::View<double**, Kokkos::LayoutRight, TypeParam>("r", 2, 3));
  const auto left = numbered(Kokkos::View<double**, Kokkos::LayoutLeft, TypeParam>("l", 2, 3));
  EXPECT_EQ(geometry(right), "((2, 3), (24, 8), 'LayoutRight')");
  EXPECT_EQ(geometry(left), "((2, 3), (8, 16), 'LayoutLeft')");
  EXPECT_EQ(values(left), "[[0.0, 2.0, 4.0], [1.0, 3.0, 5.0]]");

  const auto column = Kokkos::subview(right, Kokkos::ALL, 1);
  EXPECT_EQ(geometry(column), "((2,), (24,), 'LayoutStride')");
  EXPECT_EQ(values(column), "[1.0, 4.0]");
  const auto block = Kokkos::subview(right, Kokkos::ALL, Kokkos::make_pair(1, 3));
  EXPECT_EQ(values(block), "[[1.0, 2.0], [4.0, 5.0]]");
  EXPECT_EQ(show("v.label, v.to_numpy(copy=True).tolist()", block),
            "('r', [[1.0, 2.0], [4.0, 5.0]])");
  EXPECT_EQ(values(Kokkos::subview(right, 1, 2)), "5.0");
}

TYPED_TEST(Export, EmptyViewsWork) {
  using View = Kokkos::View<double**, TypeParam>;
  const std::string shapes = "v.to_xp().shape, tuple(v.to_" + torch_for<TypeParam>() +
                             "().shape), v.to_numpy(copy=True).size";
  EXPECT_EQ(show(shapes, View("empty", 0, 3)), "((0, 3), (0, 3), 0)");
  EXPECT_EQ(show(shapes, View()), "((0, 0), (0, 0), 0)");
}

TYPED_TEST(Export, AnArrayKeepsItsViewAlive) {
  using View = Kokkos::View<double*, TypeParam>;
  const vb::Object array = function("vb.to_xp").call<vb::Object>(numbered(View("gone", 3)));
  execute("import gc; gc.collect()");
  Kokkos::deep_copy(View("successor", 3), 9);
  EXPECT_EQ(show("vb.to_numpy(v, copy=True).tolist()", array), "[0.0, 1.0, 2.0]");
}

TEST(Export, EveryRank) {
  EXPECT_EQ(show("v.shape", HostView<double>("v")), "()");
  EXPECT_EQ(show("v.shape", HostView<double[2][3]>("v")), "(2, 3)");
  EXPECT_EQ(show("v.shape", HostView<double** [4]>("v", 2, 3)), "(2, 3, 4)");
  EXPECT_EQ(show("v.shape", HostView<double****>("v", 1, 2, 3, 4)), "(1, 2, 3, 4)");
  EXPECT_EQ(show("v.shape", HostView<double*****>("v", 1, 2, 3, 4, 5)), "(1, 2, 3, 4, 5)");
  EXPECT_EQ(show("v.shape", HostView<double******>("v", 1, 2, 1, 2, 1, 2)), "(1, 2, 1, 2, 1, 2)");
  EXPECT_EQ(show("v.ndim", HostView<double*******>("v", 1, 2, 1, 2, 1, 2, 1)), "7");
  const auto largest = numbered(HostView<double********>("v", 2, 1, 2, 1, 2, 1, 2, 3));
  EXPECT_EQ(function("lambda v: v.to_numpy()[1, 0, 1, 0, 0, 0, 1, 2]").call<double>(largest),
            largest(1, 0, 1, 0, 0, 0, 1, 2));
}

TEST(Export, DynRankViewHasItsOwnRank) {
  using View = Kokkos::DynRankView<double, Kokkos::LayoutRight, Kokkos::HostSpace>;
  const View matrix("matrix", 2, 3);
  matrix(1, 2) = 7;
  EXPECT_EQ(geometry(matrix), "((2, 3), (24, 8), 'LayoutRight')");
  EXPECT_EQ(show("v.label, float(v.to_numpy()[1, 2])", matrix), "('matrix', 7.0)");
  EXPECT_EQ(show("v.shape", View("scalar")), "()");
  const vb::Object held = vb::to_python(matrix);
  EXPECT_EQ(matrix.use_count(), 2);
}

TEST(Export, PaddingShowsInTheStrides) {
  const HostView<double**> padded(Kokkos::view_alloc("padded", Kokkos::AllowPadding), 3, 101);
  ASSERT_EQ(padded.stride(0), 104U);
  padded(2, 100) = 4;
  EXPECT_EQ(geometry(padded), "((3, 101), (832, 8), 'LayoutRight')");
  EXPECT_EQ(show("float(v.to_numpy()[2, 100]), float(v.to_torch()[2, 100])", padded), "(4.0, 4.0)");
}

TEST(Export, ConstAndInAreReadOnly) {
  const HostView<double*> view("view", 2);
  const std::string flags = "v.readonly, v.to_numpy().flags.writeable";
  EXPECT_EQ(show(flags, HostView<const double*>(view)), "(True, False)");
  EXPECT_EQ(show(flags, vb::in(view)), "(True, False)");
  EXPECT_EQ(show(flags, vb::to_python(vb::in(view))), "(True, False)");
  EXPECT_EQ(show(flags, view), "(False, True)");
}

TEST(Export, AViewWithoutMemoryIsRefused) {
  EXPECT_TRUE(throws<vb::ConversionError>([] { vb::to_python(HostView<double[3]>()); },
                                          {"to_python", "(3,)", "Allocate"}));
  EXPECT_TRUE(throws<vb::ConversionError>([] { function("max")(1, HostView<double>()); },
                                          {"max, argument 2", "no memory"}));
}

TEST(Export, AnObjectHoldsOneReference) {
  const HostView<double*> view("view", 2);
  vb::Object object = vb::to_python(view);
  vb::Object copy = object;
  EXPECT_EQ(view.use_count(), 2);
  object = vb::Object();
  EXPECT_EQ(view.use_count(), 2);
  PyObject* raw = copy.release();
  EXPECT_FALSE(copy);
  vb::Object::steal(raw);
  EXPECT_EQ(view.use_count(), 1);
}

TEST(Export, AnUnmanagedViewIsBorrowed) {
  using Unmanaged =
      Kokkos::View<double*, Kokkos::HostSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  const HostView<double*> managed("managed", 2);
  const vb::Object object = vb::to_python(Unmanaged(managed));
  EXPECT_EQ(managed.use_count(), 1);
  EXPECT_EQ(show("v.label", object), "");
}

TEST(Export, AnOwnerLivesAsLongAsTheArray) {
  auto storage = std::make_shared<std::vector<double>>(2, 3.0);
  const std::weak_ptr<std::vector<double>> watch = storage;
  const HostView<double*> view(storage->data(), 2);
  vb::Object array =
      function("vb.to_numpy").call<vb::Object>(vb::to_python(view, std::move(storage)));
  EXPECT_FALSE(watch.expired());
  array = vb::Object();
  EXPECT_TRUE(watch.expired());

  execute("import weakref; owner = np.ones(2); watch = weakref.ref(owner)");
  array = vb::to_python(HostView<double*>(nullptr, 0), evaluate("owner").get());
  execute("del owner");
  EXPECT_EQ(show("watch() is None"), "False");
  array = vb::Object();
  EXPECT_EQ(show("watch() is None"), "True");
}

TEST(Export, ALabelInAnotherEncodingStaysText) {
  EXPECT_EQ(show("v.label", HostView<double*>("caf\xe9", 1)), "caf\\xe9");
}

TEST(Export, RawCallsAndThePykokkosName) {
  const HostView<double*> view("view", 2);
  execute("import viewbridge as pk\ndef fill(v):\n  pk.to_xp(v)[:] = 6");
  const vb::Object fill = evaluate("fill");
  const vb::Gil gil;
  const vb::Object arguments = vb::Object::steal(PyTuple_Pack(1, Kokkos::to_pykokkos(view).get()));
  EXPECT_TRUE(vb::Object::steal(PyObject_Call(fill.get(), arguments.get(), nullptr)));
  EXPECT_EQ(view(1), 6);
}

// Without their back ends, these spaces are reached by relabelling the description of host memory.
TEST(Export, SpacesHaveTheirDeviceCodes) {
  const HostView<double*> view("field", 2);
  const auto relabelled = [&](vb_space space) {
    const vb::Gil gil;
    vb_array array{};
    vb::detail::describe(view, array);
    array.space = space;
    PyObject* object = nullptr;
    vb::detail::check(vb::detail::api().to_python(&array, &object), "test");
    return vb::Object::steal(object);
  };
  const std::vector<std::pair<vb_space, std::string>> cases{
      {VB_HIP_SPACE, "('HIPSpace', 10)"},
      {VB_HIP_MANAGED_SPACE, "('HIPManagedSpace', 10)"},
      {VB_HIP_HOST_PINNED_SPACE, "('HIPHostPinnedSpace', 1)"},
      {VB_SYCL_DEVICE_USM_SPACE, "('SYCLDeviceUSMSpace', 14)"},
      {VB_SYCL_SHARED_USM_SPACE, "('SYCLSharedUSMSpace', 14)"},
      {VB_SYCL_HOST_USM_SPACE, "('SYCLHostUSMSpace', 1)"}};
  for (const auto& [space, expected] : cases) {
    EXPECT_EQ(show("v.space.name, v.__dlpack_device__()[0]", relabelled(space)), expected);
  }
  for (const char* reader : {"vb.to_numpy", "np.asarray", "memoryview"}) {
    EXPECT_TRUE(throws<vb::PythonError>([&] { function(reader)(relabelled(VB_HIP_SPACE)); },
                                        {"\"field\" is in HIPSpace", "to_cupy", "copy=True"}));
  }
}

}  // namespace
