// Starting and ending. Each scenario runs in a child process, and this one starts nothing.
#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <thread>
#include <viewbridge/recorded.hpp>

#include "python_code.hpp"
#include "spaces.hpp"

namespace {

using Vector = Kokkos::View<double*>;

/// Ends the child: with status 0 and nothing on stderr, unless a check has failed.
[[noreturn]] void finish() { std::exit(testing::Test::HasFailure() ? 1 : 0); }

#define EXPECT_CLEAN_EXIT(scenario) \
  EXPECT_EXIT((scenario(), finish()), testing::ExitedWithCode(0), "^$")

std::string temporary_path(const std::string& name) {
  return testing::TempDir() + "viewbridge_" + std::to_string(getpid()) + "_" + name;
}

std::string take_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  std::remove(path.c_str());
  return text.str();
}

TEST(Process, ASecondSessionWorks) {
  const auto scenario = [] {
    for (int round = 0; round < 2; ++round) {
      const vb::Session python;
      const vb::Session joined;
      EXPECT_EQ(vb::Function("numpy", "sqrt").call<double>(4), 2);
      EXPECT_EQ(PyGILState_Check(), 0);
    }
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, ACallWithoutPythonOrKokkosIsAnError) {
  const auto scenario = [] {
    EXPECT_TRUE(throws<std::runtime_error>([] { vb::Function("math", "sqrt"); }, {"Session"}));
    const vb::Session python;
    const auto convert = [] { vb::from_python<HostView<double*>>(evaluate("np.ones(1)").get()); };
    EXPECT_TRUE(throws<vb::ConversionError>(convert, {"Kokkos is not initialized"}));
    Kokkos::initialize();
    Kokkos::finalize();
    EXPECT_TRUE(throws<vb::ConversionError>(convert, {"Kokkos is not initialized"}));
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, AViewThatPythonDroppedIsFreedBeforeKokkosEnds) {
  const auto scenario = [] {
    static int freed = 0;
    Kokkos::initialize();
    Kokkos::Tools::Experimental::set_deallocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char* label, const void*, std::uint64_t) {
          freed += std::string(label) == "dropped" ? 1 : 0;
        });
    Kokkos::push_finalize_hook([] { execute("del held"); });  // which runs after viewbridge's
    const vb::Session python;
    execute("def hold(view): global held; held = view");
    for (int round = 0; round < 2; ++round) {
      function("hold")(Kokkos::DefaultExecutionSpace(), Vector("dropped", 4));
    }
    Kokkos::finalize();
    EXPECT_EQ(freed, 2);
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, AScriptCannotFinalizeTheHostsKokkos) {
  const auto scenario = [] {
    const Kokkos::ScopeGuard kokkos;
    const vb::Session python;
    execute("import kokkos; kokkos.initialize(); kokkos.finalize()");
    EXPECT_TRUE(Kokkos::is_initialized());
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, ArraysOutliveKokkos) {
  const auto scenario = [] {
    const vb::Session python;
    Kokkos::initialize();
    execute(
        "def keep(v):\n  global view, array, tensor\n  view, array, tensor = v, v.to_xp(), "
        "v.to_" +
        torch_for() + "()");
    function("keep")(numbered(Vector("kept", 3)));
    Kokkos::finalize();
    EXPECT_EQ(show("view.label, view.to_numpy(copy=True).tolist(), tensor[2].item()"),
              "('kept', [0.0, 1.0, 2.0], 2.0)");
    execute("del view, tensor");  // and `array` dies with the interpreter
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, ImportedViewsAndHandlesOutliveKokkosAndPython) {
  const auto scenario = [] {
    Kokkos::initialize();
    const vb::Session python;
    static const vb::Function ones = function("np.ones");
    static const vb::Object object = vb::to_python(Vector("held", 1));
    static const auto forever = ones.call<HostView<double*>>(2);
    const auto alias = function("lambda v: v").call<Vector>(Vector("returned", 1));
    const auto local = ones.call<HostView<double*>>(2);
    Kokkos::finalize();
    EXPECT_EQ(local(1) + forever(1), 2);
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, PythonEndsProperlyAtExit) {
  const std::string path = temporary_path("exit");
  const auto use_python = [&] {
    const vb::Session python;
    execute(
        "import atexit, torch\n"
        "log = open('" +
        path +
        "', 'w', buffering=1)\n"
        "atexit.register(lambda: print(torch.ones(2).sum().item(), file=log))");
  };
  EXPECT_CLEAN_EXIT(use_python);
  EXPECT_EQ(take_file(path), "2.0\n");
  const auto on_another_thread = [&] { std::thread(use_python).join(); };
  EXPECT_CLEAN_EXIT(on_another_thread);
  EXPECT_EQ(take_file(path), "2.0\n");
}

TEST(Process, AnyKindOfStreamIsFlushedByAnErrorAndByTheEndOfASession) {
  const std::string path = temporary_path("output");
  const auto print_and_abort = [&](bool raises) {
    std::optional<vb::Session> python(std::in_place);
    execute("import codecs, sys; sys.stdout = codecs.getwriter('utf-8')(open('" + path +
            "', 'wb')); print('last words')");
    try {
      execute(raises ? "1 / 0" : "");
      python.reset();
    } catch (const vb::PythonError&) {
      std::abort();
    }
    std::abort();
  };
  for (const bool raises : {true, false}) {
    EXPECT_EXIT(print_and_abort(raises), testing::KilledBySignal(SIGABRT), "");
    EXPECT_EQ(take_file(path), "last words\n");
  }
}

TEST(Process, ANumberMayComeInAnyArray) {
  const auto scenario = [] {
    const vb::Session python;
    execute(
        "import array\n"
        "class Foreign:\n"
        "  def __init__(self, values): self.__dlpack__ = np.array(values).__dlpack__\n"
        "  def __dlpack_device__(self): return 1, 0\n"
        "  def mask(self): pass");
    const auto giving = [](const std::string& value) { return function("lambda: " + value); };
    for (const char* three : {"vb.asview(np.array(3))", "vb.asview(np.array([[3]]))",
                              "array.array('i', [3])", "Foreign([3])"}) {
      EXPECT_EQ(giving(three).call<int>(), 3);
      EXPECT_EQ(giving(three).call<double>(), 3);
      EXPECT_EQ(giving(three).call<Kokkos::complex<float>>().real(), 3);
    }
    for (const char* wrong : {"Foreign([3, 3])", "vb.asview(np.array([3j]))", "b'3'",
                              "__import__('decimal').Decimal('1e400')"}) {
      EXPECT_THROW(giving(wrong).call<double>(), vb::ConversionError) << wrong;
    }
    EXPECT_THROW(giving("1 + 1e300j").call<Kokkos::complex<float>>(), vb::ConversionError);
    EXPECT_LT(giving("np.longdouble('-inf')").call<double>(), -1e308);
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, ARoutineIsRecordedOnlyInANamedFile) {
  const auto scenario = [] {
    const auto call = [] { return vb::Recorded("one", [] { return 1; })(); };
    setenv("VIEWBRIDGE_RECORD", "Off", 1);
    EXPECT_EQ(call(), 1);  // with no complaint that Python is not running
    setenv("VIEWBRIDGE_RECORD", "1", 1);
    EXPECT_TRUE(throws<std::invalid_argument>(call, {"VIEWBRIDGE_RECORD", "name of a file"}));
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, CtrlCStaysWithTheHost) {
  const auto scenario = [] {
    std::signal(SIGINT, SIG_DFL);
    const vb::Session python;
    execute("import signal, subprocess");
    std::raise(SIGINT);
  };
  EXPECT_EXIT(scenario(), testing::KilledBySignal(SIGINT), "");
}

TEST(Process, ExitDoesNotDisturbAThreadInsideACall) {
  const auto scenario = [] {
    const vb::Session python;
    execute(
        "import threading, time\n"
        "started = threading.Event()\n"
        "def work():\n  started.set()\n  while True: time.sleep(0)");
    std::thread([] { execute("work()"); }).detach();
    execute("started.wait()");
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, TheWorkingDirectoryIsSearchedLast) {
  const std::filesystem::path folder = temporary_path("folder");
  std::filesystem::create_directory(folder);
  std::ofstream(folder / "numpy.py") << "raise SystemExit('the stray NumPy was imported')";
  std::ofstream(folder / "local_model.py") << "def answer(): return 42";
  const auto scenario = [&] {
    std::filesystem::current_path(folder);
    const vb::Session python;
    EXPECT_EQ(vb::Function("local_model", "answer").call<int>(), 42);
    EXPECT_EQ(show("__import__('sys').executable"), VIEWBRIDGE_PYTHON_EXECUTABLE);
  };
  EXPECT_CLEAN_EXIT(scenario);
  std::filesystem::remove_all(folder);
}

TEST(Process, TheHostKeepsItsFloatingPointState) {
  const auto scenario = [] {
    constexpr int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;
    const Kokkos::ScopeGuard kokkos;
    const Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace> every_thread(0, 10000);
    Kokkos::parallel_for(every_thread, [](int) {
      std::feclearexcept(FE_ALL_EXCEPT);
      feenableexcept(traps);
    });
    std::feraiseexcept(FE_UNDERFLOW);
    const vb::Session python;
    execute(
        "import atexit, ctypes, torch\n"
        "np.seterr(all='ignore')\n"
        "atexit.register(lambda: np.zeros(1) / 0)\n"
        "class Finalized:\n  def __del__(self): np.zeros(1) / 0\n"
        "def divide():\n"
        "  torch.set_flush_denormal(True)\n"
        "  ctypes.CDLL('libm.so.6').fesetround(" +
        std::to_string(FE_UPWARD) +
        ")\n"
        "  np.ones(1, np.longdouble) / 0\n"
        "  return (torch.zeros(1 << 20) / 0).isnan().all() and np.isinf(np.ones(1) / 0)[0]");
    EXPECT_TRUE(function("divide").call<bool>());
    evaluate("Finalized()");
    EXPECT_THROW(execute("np.zeros(1) / 0; 1 / 0"), vb::PythonError);

    EXPECT_EQ(std::fetestexcept(traps | FE_UNDERFLOW), FE_UNDERFLOW);
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
    const volatile double tiny = 1e-310;
    EXPECT_GT(tiny * 2, 0);
    int without_traps = 0;
    Kokkos::parallel_reduce(
        every_thread, [](int, int& count) { count += fegetexcept() != traps ? 1 : 0; },
        without_traps);
    EXPECT_EQ(without_traps, 0);
  };
  EXPECT_CLEAN_EXIT(scenario);
}

TEST(Process, TheHostKeepsItsHandlersLocaleAndBuffers) {
  const std::string path = temporary_path("buffered");
  const auto scenario = [&] {
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("PYTHONUNBUFFERED", "1", 1);
    const auto handler = +[](int) {};
    for (const int signal : {SIGINT, SIGPIPE, SIGXFSZ}) std::signal(signal, handler);
    ASSERT_NE(std::freopen(path.c_str(), "w", stdout), nullptr);
    std::fputs("before", stdout);
    const vb::Session python;
    execute("import signal, subprocess");
    std::fputs(" after", stdout);
    EXPECT_EQ(std::filesystem::file_size(path), 0U);
    EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "C");
    for (const int signal : {SIGINT, SIGPIPE, SIGXFSZ}) {
      EXPECT_EQ(std::signal(signal, SIG_DFL), handler);
    }
  };
  EXPECT_CLEAN_EXIT(scenario);
  EXPECT_EQ(take_file(path), "before after");
}

TEST(Process, OptionsNameTheEnvironmentAndTheModulePaths) {
  const std::string folder = temporary_path("environment");
  const auto make_environment = [&] {
    const vb::Session python;
    execute("import pathlib, sys, venv\nroot = pathlib.Path('" + folder + R"(')
venv.create(root, symlinks=True)
packages = next(root.glob('lib/python*/site-packages'))
(packages / 'base.pth').write_text('\n'.join(sys.path))
(root / 'models').mkdir()
for place in packages, root / 'models':
  (place / 'model.py').write_text(f'def where(): return {place.name!r}'))");
  };
  const auto where = [] { return vb::Function("model", "where").call<std::string>(); };
  const auto start_there = [&] {
    const vb::Session python({folder, {}});
    EXPECT_EQ(show("__import__('sys').prefix"), std::filesystem::canonical(folder).string());
    EXPECT_EQ(where(), "site-packages");
  };
  const auto join_with = [&](const vb::SessionOptions& options, const char* expected) {
    const vb::Session running;
    const vb::Session joined(options);
    EXPECT_EQ(where(), expected);
  };
  const auto join_for_packages = [&] { join_with({folder, {}}, "site-packages"); };
  const auto join_for_paths = [&] { join_with({folder, {folder + "/models"}}, "models"); };
  EXPECT_CLEAN_EXIT(make_environment);
  EXPECT_CLEAN_EXIT(start_there);
  EXPECT_CLEAN_EXIT(join_for_packages);
  EXPECT_CLEAN_EXIT(join_for_paths);
  std::filesystem::remove_all(folder);

  const auto start_with = [](const vb::SessionOptions& options) {
    return [options] { const vb::Session python(options); };
  };
  EXPECT_TRUE(throws<std::runtime_error>(start_with({folder, {}}), {folder + "/bin/python3."}));
  EXPECT_TRUE(throws<std::runtime_error>(start_with({"", {folder}}), {folder, "does not exist"}));
}

TEST(Process, ABrokenEnvironmentIsAnError) {
  const auto scenario = [] {
    setenv("PYTHONHOME", "/nonexistent", 1);
    EXPECT_TRUE(throws<std::runtime_error>([] { const vb::Session python; }, {"did not start"}));
  };
  EXPECT_EXIT((scenario(), finish()), testing::ExitedWithCode(0), "");
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
