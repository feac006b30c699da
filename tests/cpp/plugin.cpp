// A host in steps, which a program or Python loads and runs in any order.
#include <sys/wait.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <viewbridge/viewbridge.hpp>

namespace {

namespace vb = viewbridge;
using Vector = Kokkos::View<double*, Kokkos::HostSpace>;

void require(bool condition, const char* failure) {
  if (!condition) throw std::logic_error(failure);
}

vb::Function in_main(const char* name) { return {"__main__", name}; }

Vector seven() {
  const Vector view("seven", 1);
  view(0) = 7;
  return view;
}

/// Takes a View as a framework's C++ does, which calls the deleter wherever and whenever it likes.
class Tensor {
 public:
  Tensor() {
    const auto capsule = vb::Function("viewbridge", "View.__dlpack__").call<vb::Object>(seven());
    const vb::Gil gil;
    managed_ = static_cast<Managed*>(PyCapsule_GetPointer(capsule.get(), "dltensor"));
    PyCapsule_SetName(capsule.get(), "used_dltensor");
  }
  ~Tensor() { managed_->deleter(managed_); }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  double first() const { return *managed_->data; }

 private:
  struct Managed {
    double* data;
    void* description[6];
    void (*deleter)(Managed*);
  };

  Managed* managed_;
};

/// Each way in which C++ can have the last reference.
struct Holding {
  Vector imported = in_main("seven").call<Vector>();
  Vector returned = vb::Function("numpy", "asarray").call<Vector>(seven());
  vb::Object object = vb::to_python(seven());
  vb::Function method{vb::to_python(seven()), "to_numpy"};
  Tensor tensor;
};

/// Joined by a static destructor, as the threads of a pool are.
struct Worker {
  ~Worker() {
    if (thread.joinable()) thread.join();
  }
  std::thread thread;
};

std::optional<vb::Session> session;
std::list<Holding> holdings;
Worker worker;

void give() {
  const Vector owner = seven();
  in_main("keep")(seven(), seven(), seven(), vb::to_python(Vector(owner.data(), 1), owner),
                  [view = seven()] { return view(0); });
}

void drop() {
  const Holding& oldest = holdings.front();
  require(oldest.imported(0) + oldest.returned(0) + oldest.tensor.first() == 21, "unreadable");
  holdings.pop_front();
}

void drop_all_on_worker() {
  worker.thread = std::thread([all = std::move(holdings)]() mutable { all.clear(); });
}

/// The callback calls `inner`, or exits.
void call() {
  in_main("model")(seven(), [](bool exits) { exits ? std::exit(0) : in_main("inner")(); });
}

void explain_missing_module() try {
  vb::Function("missing_module", "model");
} catch (const vb::PythonError& error) {
  std::puts(error.what());
}

void tight_loop() {
  const vb::Function model = in_main("model");
  for (int call = 0; call < 2000; ++call) model(call);
}

void call_forever() noexcept {
  try {
    const vb::Function model = in_main("model");
    for (const Vector view = seven();;) model(view, 0);
  } catch (const std::runtime_error& error) {
    if (std::string_view(error.what()).find("is not running") == std::string::npos) std::abort();
  }
}

void end_kokkos_during_release() {
  static std::atomic<bool> has_begun = false;
  struct SlowOwner {
    ~SlowOwner() {
      if (view.use_count() != 1) return;
      has_begun = true;
      usleep(50'000);
    }
    Vector view = seven();
  };
  std::thread thread([] { const vb::Object last = vb::to_python(Vector(), SlowOwner()); });
  while (!has_begun) std::this_thread::yield();
  Kokkos::finalize();
  thread.join();
}

void import_in_finalize_hook() {
  static Vector imported;
  Kokkos::push_finalize_hook([] {
    std::puts("hook");
    imported = in_main("seven").call<Vector>();
  });
}

void convert_after_ctrl_c() {
  const vb::Object array = vb::to_python(seven());
  const vb::Function seven = in_main("seven");
  std::raise(SIGINT);
  vb::from_python<Vector>(array.get());
  seven();
}

/// The child ends as `main` would, and Python is told nothing.
void fork_and_exit() {
  std::fflush(stdout);
  int status = -1;
  if (fork() == 0) {
    alarm(60);
    session.reset();
    std::exit(0);
  }
  require(wait(&status) > 0 && status == 0, "the child failed");
}

void fork_while_gil_is_taken() {
  std::atomic<int> phase = 0;
  std::thread holder([&phase] {
    const vb::Gil gil;
    for (phase = 1; phase == 1;) usleep(1000);
  });
  while (phase == 0) std::this_thread::yield();
  fork_and_exit();
  phase = 2;
  holder.join();
}

void end_python() {
  PyGILState_Ensure();
  require(Py_FinalizeEx() == 0, "Python failed to flush");
}

/// As a View that one library has from Python, and gives to another in C++.
void offer_import() {
  static const auto imported = vb::Function("numpy", "ones").call<Vector>(1);
  const auto record = reinterpret_cast<std::uintptr_t>(vb::detail::record_of(imported));
  vb::Function("os", "putenv")("OFFERED_RECORD", std::to_string(record));
}

void weigh_offered_import() {
  auto* const record = reinterpret_cast<void*>(std::stoull(std::getenv("OFFERED_RECORD")));
  require(vb::detail::bytes_freed_by_release(record) == 0, "Python's memory counts as Kokkos's");
}

struct Step {
  std::string_view name;
  void (*run)();
};

const Step steps[] = {
    {"kokkos", [] { Kokkos::is_initialized() ? void() : Kokkos::initialize(); }},
    {"end_kokkos", [] { Kokkos::finalize(); }},
    {"session", [] { session.emplace(); }},
    {"session_in_environment",
     [] { session.emplace(vb::SessionOptions{std::getenv("ENVIRONMENT"), {}}); }},
    {"session_on_thread", [] { std::thread([] { session.emplace(); }).join(); }},
    {"end_session", [] { session.reset(); }},
    {"end_python", &end_python},
    {"restart_python", [] { Py_InitializeEx(0); }},
    {"sum", [] { require(vb::Function("numpy", "sum").call<double>(seven()) == 7, "wrong sum"); }},
    {"hold", [] { holdings.emplace_back(); }},
    {"give", &give},
    {"drop", &drop},
    {"drop_on_thread", [] { std::thread(&drop).join(); }},
    {"drop_all_on_worker", &drop_all_on_worker},
    {"call", &call},
    {"call_on_thread", [] { std::thread(&call).join(); }},
    {"explain_missing_module", &explain_missing_module},
    {"offer_team_size",
     [] { in_main("model")([] { return vb::detail::OpenMp::known()->get_max_threads(); }); }},
    {"tight_loop", &tight_loop},
    {"abort", [] { Kokkos::abort("the host gives up"); }},
    {"call_forever", [] { std::thread(&call_forever).detach(); }},
    {"convert", [] { in_main("seven").call<Vector>(); }},
    {"convert_after_ctrl_c", &convert_after_ctrl_c},
    {"end_kokkos_during_release", &end_kokkos_during_release},
    {"import_in_finalize_hook", &import_in_finalize_hook},
    {"offer_import", &offer_import},
    {"weigh_offered_import", &weigh_offered_import},
    {"fork_while_gil_is_taken", &fork_while_gil_is_taken},
};

}  // namespace

/// Runs the step of that name, or else Python statements in `__main__`. Prints any error.
extern "C" void run_step(const char* text) try {
  for (const Step& step : steps) {
    if (step.name == text) return step.run();
  }
  const vb::Function exec("builtins", "exec");
  exec(text, vb::Function("builtins", "vars")
                 .call<vb::Object>(
                     vb::Function("importlib", "import_module").call<vb::Object>("__main__")));
} catch (const std::exception& error) {
  const std::string message = error.what();
  std::printf("error: %s\n", message.substr(0, message.find('\n')).c_str());
  std::fflush(stdout);
}
