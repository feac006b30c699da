#include <Kokkos_DualView.hpp>
#include <cmath>
#include <cstdlib>
#include <map>
#include <stdexcept>
#include <vector>
#include <viewbridge/guard.hpp>
#include <viewbridge/recorded.hpp>
#include <viewbridge/shadow.hpp>

#include "../library/guard_scenes.hpp"
#include "python_code.hpp"
#include "spaces.hpp"

namespace {

using Values = std::vector<double>;
using HostVector = HostView<double*>;

vb::Function model(const std::string& lambda) { return function("vb.takes('xp')(" + lambda + ")"); }

template <class Space>
class Routine : public testing::Test {
 protected:
  using Matrix = Kokkos::View<double**, Kokkos::LayoutLeft, Space>;

  static void copy(const Matrix& from, const Matrix& to) { Kokkos::deep_copy(to, from); }

  Matrix x = numbered(Matrix("x", 2, 2));
  Matrix y{"y", 2, 2};
};
TYPED_TEST_SUITE(Routine, Spaces, );

TYPED_TEST(Routine, AShadowKeepsTheRoutinesResultAndMeasuresTheModels) {
  const std::string takes = "vb.takes('" + torch_for<TypeParam>() + "')";
  vb::Shadow spoils(function(takes + "(lambda x, y: y.__setitem__(..., x.__iadd__(9)))"),
                    &this->copy);
  spoils(vb::in(this->x), vb::out(this->y));
  EXPECT_NE(spoils.last_failure().find("read-only"), std::string::npos);
  vb::Shadow shadow(function(takes + "(lambda x, y: y.__setitem__(..., 2 * x))"), &this->copy);
  for (int call = 0; call < 2; ++call) shadow(vb::in(this->x), vb::out(this->y));
  EXPECT_EQ(read_memory(this->x), (Values{0, 1, 2, 3}));
  EXPECT_EQ(read_memory(this->y), (Values{0, 1, 2, 3}));
  ASSERT_EQ(shadow.errors().size(), 1U);
  const vb::FieldError error = shadow.errors()[0];
  EXPECT_EQ(error.name, "y");
  EXPECT_EQ(error.count, 8);
  EXPECT_EQ(error.max_error, 3);
  EXPECT_DOUBLE_EQ(error.rms_error, std::sqrt(3.5));
  EXPECT_NE(shadow.report().find("2 calls, 0 failed"), std::string::npos);
  EXPECT_EQ(this->y.use_count(), 1);
}

TYPED_TEST(Routine, AShadowSurvivesItsModel) {
  vb::Shadow raises(model("lambda x, y: (y.fill(7), 1 / 0)"), &this->copy);
  raises(vb::in(this->x), vb::out(this->y));
  EXPECT_EQ(read_memory(this->y), (Values{0, 1, 2, 3}));
  EXPECT_EQ(raises.failures(), 1);
  EXPECT_NE(raises.last_failure().find("ZeroDivisionError"), std::string::npos);

  vb::Shadow spoils(model("lambda x, y: y.fill(np.nan)"), &this->copy);
  spoils(vb::in(this->x), vb::out(this->y));
  EXPECT_TRUE(std::isinf(spoils.errors().at(0).max_error));
}

TYPED_TEST(Routine, AGuardRestoresTheArgumentsAndFallsBack) {
  using Matrix = typename TestFixture::Matrix;
  Values seen;
  vb::Guard guard(model("lambda x, y, how: eval(how)"),
                  [&](const Matrix& x, const Matrix& y, const char* /*how*/) {
                    seen = read_memory(x);
                    Kokkos::deep_copy(y, x);
                  });
  guard(this->x, vb::out(this->y), "x + 1");
  EXPECT_EQ(read_memory(this->y), (Values{1, 2, 3, 4}));
  for (const char* how :
       {"x.fill(5), 1 / 0", "x.fill(np.inf)", "x.fill(5) or x * np.nan", "x.fill(5) or x[0]"}) {
    seen.clear();
    guard(this->x, vb::out(this->y), how);
    EXPECT_EQ(seen, (Values{0, 1, 2, 3})) << how;
    EXPECT_EQ(read_memory(this->y), (Values{0, 1, 2, 3})) << how;
  }
  EXPECT_EQ(guard.calls(), 5);
  EXPECT_EQ(guard.fallbacks(), 4);
}

TYPED_TEST(Routine, APythonModelHasToWriteEachElementOfAnOut) {
  const vb::Function skips_a_row = model("lambda x, y: y[0].fill(7)");
  vb::Shadow shadow(skips_a_row, &this->copy);
  for (int call = 0; call < 2; ++call) shadow(vb::in(this->x), vb::out(this->y));
  EXPECT_EQ(shadow.errors().at(0).unwritten, 4);

  vb::Guard guard(skips_a_row, &this->copy);
  guard.by_row(0)(vb::in(this->x), vb::out(this->y));
  EXPECT_EQ(read_memory(this->y), (Values{7, 1, 7, 3}));
  EXPECT_NE(guard.last_failure().find("did not write y at (1, 0)"), std::string::npos);
}

#ifdef KOKKOS_ENABLE_CUDA
struct CudaMemory {
  static constexpr vb_space space = VB_CUDA_SPACE;
  explicit CudaMemory(std::size_t bytes) : storage("storage", bytes) {}
  void* data() const { return storage.data(); }
  static void copy(void* to, const void* from, std::size_t bytes) {
    Kokkos::fence();
    EXPECT_EQ(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), cudaSuccess);
    Kokkos::fence();
  }

  Kokkos::View<char*, Kokkos::CudaSpace> storage;
};

TEST(Routine, AGuardFindsTheBadRowsOfRandomCallsOnTheGpu) {
  guard_scenes::play_many<CudaMemory>(40);
}
#endif

TEST(Routine, AGuardAllowsTheHostsOwnNaNAndChecksTheResult) {
  const HostVector masked("masked", 2);
  masked(0) = std::nan("");
  vb::Guard guard(model("lambda x, result: (x.__iadd__(1), eval(result))[1]"),
                  [](const HostVector& /*x*/, const char* /*result*/) { return -1.0; });
  EXPECT_EQ(guard(masked, "2.5"), 2.5);
  for (const char* result : {"np.inf", "'text'", "None"}) EXPECT_EQ(guard(masked, result), -1);
  EXPECT_EQ(masked(1), 1);
}

TEST(Routine, AShadowNamesFieldsAndLeavesTheHostsStateToTheRoutine) {
  using Fields = std::map<std::string, HostVector>;
  Kokkos::DualView<double*> dual("dual", 2);
  const Fields fields{{"heat", HostVector("a", 2)}};
  vb::Shadow shadow(
      model("lambda dual, fields: (dual.fill(1), fields['heat'].fill(2), 5)[2]"),
      [](const Kokkos::DefaultExecutionSpace& /*instance*/, auto& both, const Fields& /*all*/) {
        EXPECT_EQ(PyGILState_Check(), 0);
        both.view_host()(0) = 4;
        both.modify_host();
        return 3;
      });
  EXPECT_EQ(shadow(Kokkos::DefaultExecutionSpace(), dual, vb::named("fields", vb::out(fields))), 3);
  std::map<std::string, double> errors;
  for (const vb::FieldError& error : shadow.errors()) errors[error.name] = error.max_error;
  EXPECT_EQ(errors,
            (std::map<std::string, double>{{"dual", 3}, {"fields.heat", 2}, {"result", 2}}));
}

// CTest runs this a second time, with VIEWBRIDGE_RECORD set.
TEST(Routine, CallsAndRoutinesAreRecorded) {
  using Field = Kokkos::View<double**>;
  const Field padded = numbered(Field("padded", 3, 4));
  const auto x = Kokkos::subview(padded, Kokkos::ALL, Kokkos::make_pair(0, 2));
  const Field y("y", 3, 2);
  const vb::Recorded physics("physics", [](const auto& from, const Field& to, double dt) {
    if (dt < 0) throw std::domain_error("backwards");
    Kokkos::deep_copy(to, from);
    return 2 * dt;
  });
  EXPECT_EQ(physics(vb::in(x), vb::out(y), vb::named("dt", 0.5)), 1);
  model("lambda fields, log: [fields[0] + 1]")(vb::out(std::vector<Field>{y}), [] {});
  // A call that fails is on the disk before its error arrives.
  EXPECT_THROW(physics(vb::in(x), vb::out(y), vb::named("dt", -1.0)), std::domain_error);
  if (std::getenv("VIEWBRIDGE_RECORD") == nullptr) return;

  execute(
      "import os; pair, call, failure = vb.Recording(os.environ['VIEWBRIDGE_RECORD'], "
      "failed=True)");
  EXPECT_EQ(show("np.array_equal(pair['inputs']['padded'], v.to_numpy(copy=True))", x), "True");
  EXPECT_EQ(show("np.array_equal(pair['outputs']['y'] + 1, v.to_numpy(copy=True))", y), "True");
  EXPECT_EQ(show("np.array_equal(call['outputs']['fields.0'], v.to_numpy(copy=True))", y), "True");
  EXPECT_EQ(show("list(pair['inputs']), pair['inputs']['dt']"), "(['padded', 'dt'], 0.5)");
  EXPECT_EQ(show("list(pair['outputs']), pair['outputs']['result']"), "(['y', 'result'], 1.0)");
  EXPECT_EQ(show("list(call['inputs']), failure['error']"), "([], 'backwards')");
}

}  // namespace
