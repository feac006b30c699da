#include <vector>

#include "python_code.hpp"
#include "spaces.hpp"

namespace {

using Values = std::vector<double>;

template <class Space>
class Out : public testing::Test {
 protected:
  using Matrix = Kokkos::View<double**, Kokkos::LayoutRight, Space>;

  static vb::Function model(const std::string& lambda, const std::string& framework = "xp") {
    return function("vb.takes('" + framework + "')(" + lambda + ")");
  }

  Matrix a = numbered(Matrix("a", 2, 2));
  Matrix b{"b", 2, 2};
};
TYPED_TEST_SUITE(Out, Spaces, );

TYPED_TEST(Out, ReturnedArraysFillThemInOrder) {
  const typename TestFixture::Matrix c("c", 2, 2);
  for (const std::string& framework : {std::string("xp"), torch_for<TypeParam>()}) {
    Kokkos::deep_copy(this->b, 0);
    this->model("lambda b, a, c: (a + 1, (2 * a).T)", framework)(vb::out(this->b), vb::in(this->a),
                                                                 vb::out(c));
    EXPECT_EQ(read_memory(this->b), (Values{1, 2, 3, 4}));
    EXPECT_EQ(read_memory(c), (Values{0, 4, 2, 6}));
  }
}

TYPED_TEST(Out, WrittenInPlace) {
  this->model("lambda b: b.fill(1)")(vb::out(this->b));
  this->model("lambda b: b.__iadd__(1)")(vb::out(this->b));
  this->model("lambda a, b: [b + 1, b.fill(5)]")(vb::out(this->a), vb::out(this->b));
  EXPECT_EQ(read_memory(this->a), Values(4, 3));
  EXPECT_EQ(read_memory(this->b), Values(4, 5));
  EXPECT_EQ(this->b.use_count(), 1);
}

TYPED_TEST(Out, OnlyTheViewsOwnElementsChange) {
  this->model("lambda column: column[::-1] + 10")(
      vb::out(Kokkos::subview(this->a, Kokkos::ALL, 1)));
  EXPECT_EQ(read_memory(this->a), (Values{0, 13, 2, 11}));
}

TYPED_TEST(Out, SourcesAreReadBeforeAnyIsOverwritten) {
  this->model("lambda a: a.T")(vb::out(this->a));
  EXPECT_EQ(read_memory(this->a), (Values{0, 2, 1, 3}));
  this->model("lambda a, b: (b, a[::-1])")(vb::out(this->a), vb::out(this->b));
  EXPECT_EQ(read_memory(this->a), Values(4, 0));
  EXPECT_EQ(read_memory(this->b), (Values{1, 3, 0, 2}));
}

TYPED_TEST(Out, AWrongResultWritesNothing) {
  const auto refuses = [this](const std::string& results,
                              std::initializer_list<std::string> parts) {
    const vb::Function step = this->model("lambda b, a: " + results);
    return throws<vb::ConversionError>([&] { step(vb::out(this->b), vb::out(this->a)); }, parts);
  };
  EXPECT_TRUE(refuses("a", {"expected 2", "got 1"}));
  EXPECT_TRUE(refuses("(a, a[0])", {"argument 2 (\"a\")", "rank 2"}));
  EXPECT_TRUE(refuses("(a, a[:1])", {"(2, 2)", "(1, 2)"}));
  EXPECT_TRUE(refuses("(a, a.astype('f4'))", {"float64", "float32"}));
  EXPECT_TRUE(refuses("(a, 1.5)", {"expected an array", "float"}));
  if (!Kokkos::SpaceAccessibility<Kokkos::HostSpace, TypeParam>::accessible) {
    EXPECT_TRUE(
        refuses("(a, np.ones((2, 2)))", {std::string(TypeParam::name()) + "Space", "HostSpace"}));
  }
  EXPECT_EQ(read_memory(this->b), Values(4, 0));
}

TYPED_TEST(Out, EveryElementSize) {
  const auto expect_reversed = [this](auto element, const std::string& expected) {
    const Kokkos::View<decltype(element)*, TypeParam> view("view", 2);
    this->model("lambda v: v.__setitem__(0, 3) or v[::-1]")(vb::out(view));
    EXPECT_EQ(show("vb.to_numpy(v.to_xp(), copy=True).tolist()", view), expected);
  };
  expect_reversed(true, "[False, True]");
  expect_reversed(short{}, "[0, 3]");
  expect_reversed(float{}, "[0.0, 3.0]");
  expect_reversed(Kokkos::complex<double>(), "[0j, (3+0j)]");
}

}  // namespace
