#include <atomic>
#include <complex>
#include <cstdint>
#include <string_view>
#include <thread>
#include <vector>

#include "python_code.hpp"
#include "spaces.hpp"

namespace {

template <class Result>
Result result_of(const std::string& expression) {
  return function("lambda: " + expression).call<Result>();
}

template <class Result>
testing::AssertionResult refuses(const std::string& expression, const std::string& expected) {
  return throws<vb::ConversionError>([&] { result_of<Result>(expression); }, {"result", expected});
}

TEST(Function, FindsDottedAttributes) {
  EXPECT_EQ(vb::Function("os", "path.basename").call<std::string>("a/b"), "b");
}

TEST(Function, PassesNumbersStringsAndObjects) {
  const vb::Object list = evaluate("[1]");
  const char* no_text = nullptr;
  EXPECT_EQ(
      function("lambda *a: repr(a)")
          .call<std::string>(true, -1, UINT64_MAX, 0.5F, Kokkos::complex<double>(1, 2), "a",
                             std::string("b\0c", 3), std::string_view("d"), list, list.get(),
                             nullptr, no_text),
      "(True, -1, 18446744073709551615, 0.5, (1+2j), 'a', 'b\\x00c', 'd', [1], [1], None, None)");
  EXPECT_EQ(function("lambda s: s").call<std::string>("\xff"), "\xff");
}

TEST(Function, PassesManyArguments) {
  const HostView<double> v("v");
  v() = 1;
  const vb::Function sum = function("vb.takes('numpy')(lambda *a: sum(a))");
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(sum.call<double>(v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v, v), 20);
  }
  EXPECT_EQ(v.use_count(), 1);
}

TEST(Function, TakesAnExecutionSpaceFirst) {
  const vb::Function count = function("lambda *a: len(a)");
  EXPECT_EQ(count.call<int>(Kokkos::DefaultExecutionSpace(), 1, 2), 2);
  EXPECT_EQ(count.call<int>(Kokkos::DefaultHostExecutionSpace()), 0);
}

TEST(Function, TypedResults) {
  execute("import torch");
  EXPECT_EQ(result_of<double>("np.float32(1.5)"), 1.5);
  EXPECT_EQ(result_of<double>("3"), 3);
  EXPECT_EQ(result_of<float>("torch.ones((), requires_grad=True) * 2"), 2);
  EXPECT_EQ(result_of<int>("np.int64(-4)"), -4);
  EXPECT_EQ(result_of<std::uint64_t>("2**64 - 1"), UINT64_MAX);
  EXPECT_TRUE(result_of<bool>("np.ones(2).all()"));
  EXPECT_EQ(result_of<std::complex<double>>("1 + 2j"), std::complex<double>(1, 2));
}

TEST(Function, AResultIsNeverBentToFit) {
  EXPECT_TRUE(refuses<int>("1.5", "an integer"));
  EXPECT_TRUE(refuses<std::int8_t>("128", "from -128 to 127"));
  EXPECT_TRUE(refuses<unsigned>("-1", "from 0"));
  EXPECT_TRUE(refuses<long>("2**63", "an integer"));
  EXPECT_TRUE(refuses<bool>("2", "a bool"));
  EXPECT_TRUE(refuses<double>("None", "got NoneType"));
  EXPECT_TRUE(refuses<double>("np.complex128(1j)", "a real number"));
  EXPECT_TRUE(refuses<double>("np.ones(2)", "a real number"));
  EXPECT_TRUE(refuses<double>("np.ma.masked_all(3).mean()", "a real number"));
  EXPECT_TRUE(refuses<float>("1e300", "range of float"));
  EXPECT_TRUE(refuses<std::string>("3", "a str"));
  EXPECT_TRUE(refuses<HostView<double*>>("None", "expected an array"));
}

TEST(Function, AnExceptionArrivesWholeAndTheNextCallWorks) {
  execute("def inner(x):\n  raise KeyError(x)\ndef outer(v, x):\n  return inner(x) if x else 1");
  const vb::Function outer("__main__", "outer");
  const HostView<double*> view("view", 1);
  try {
    outer(view, 7);
    FAIL();
  } catch (const vb::PythonError& error) {
    EXPECT_EQ(error.type(), "KeyError");
    EXPECT_EQ(error.message(), "7");
    EXPECT_NE(error.traceback().find("line 2, in inner"), std::string::npos) << error.traceback();
    EXPECT_EQ(std::string(error.what()).rfind("__main__.outer: KeyError: 7", 0), 0U);
    EXPECT_EQ(view.use_count(), 1);
  }
  EXPECT_EQ(outer.call<int>(view, 0), 1);
  EXPECT_TRUE(throws<vb::PythonError>([] { vb::Function("sys", "exit")(3); }, {"SystemExit: 3"}));
}

TEST(Function, LookupErrors) {
  const std::string folder = show("__import__('os').path.dirname(np.__path__[0])");
  EXPECT_TRUE(
      throws<vb::PythonError>([] { vb::Function("no_such_model", "f"); },
                              {"ModuleNotFoundError", "no_such_model", folder, "PYTHONPATH"}));
  EXPECT_TRUE(throws<vb::PythonError>([] { vb::Function("os", "path.nothing"); },
                                      {"os.path.nothing", "AttributeError"}));
  EXPECT_TRUE(throws<vb::PythonError>([] { vb::Function("math", "pi"); }, {"callable", "float"}));
  EXPECT_TRUE(
      throws<vb::PythonError>([] { vb::Function(static_cast<PyObject*>(nullptr)); }, {"null"}));
}

TEST(Function, WorksFromManyThreadsAtOnce) {
  execute("import time\ndef add(a, b):\n  time.sleep(0)\n  a += b");
  for (const std::string framework : {"numpy", "torch"}) {
    const vb::Function add = function("vb.takes('" + framework + "')(add)");
    std::vector<HostView<double*>> rows(4);
    const HostView<double> shared("shared");
    shared() = 1;
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (HostView<double*>& row : rows) {
      row = HostView<double*>("row", 2);
      threads.emplace_back([&] {
        for (int call = 0; call < 2000; ++call) add(vb::out(row), vb::in(shared));
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (const HostView<double*>& row : rows) EXPECT_EQ(row(1), 2000);
    EXPECT_EQ(shared.use_count(), 1);
  }
}

TEST(Function, WorksInsideAHostKernel) {
  const vb::Function twice = function("lambda i: 2 * i");
  std::atomic<int> sum = 0;
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace>(0, 4),
      [&](int index) { sum += twice.call<int>(Kokkos::DefaultHostExecutionSpace(), index); });
  EXPECT_EQ(sum, 12);
}

}  // namespace
