// Starts an embedded interpreter, and ends it when the process exits.
#pragma once

#include <Python.h>
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <string>
#include <viewbridge/process/host_state.hpp>
#include <viewbridge/process/loader.hpp>
#include <viewbridge/process/paths.hpp>
#include <viewbridge/python/conda_libraries.hpp>
#include <viewbridge/python/libpython.hpp>
#include <viewbridge/python/python_end.hpp>
#include <viewbridge/python/python_error.hpp>
#include <viewbridge/python/python_hooks.hpp>
#include <viewbridge/python/search_path.hpp>

namespace viewbridge::detail {

inline void require_started(const PyStatus& status, const char* executable) {
  if (PyStatus_Exception(status) == 0) return;
  throw std::runtime_error(std::string("viewbridge::Session: Python did not start: ") +
                           (status.err_msg != nullptr ? status.err_msg : "it asked to exit") +
                           ". The program has loaded " + Libpython().description() + " for " +
                           (executable != nullptr ? executable : "python3") +
                           ". Check PYTHONHOME, and that these two belong together.");
}

/// The folder that Python is installed in, which for a virtual environment is that of its base.
inline std::string prefix_of(const char* executable) {
  return executable != nullptr ? folder_of(folder_of(resolved(executable))) : "";
}

/// A standard library works only with its own build of libpython, whereas packages work with any.
/// So a foreign libpython gets its own, ahead of the environment's.
inline PyStatus match_standard_library(PyConfig& config, const char* executable) {
  const Libpython libpython;
  const std::string folder = libpython.standard_library();
  const char* const home = std::getenv("PYTHONHOME");
  if (!libpython.is_foreign_to(prefix_of(executable)) || folder.empty() ||
      (home != nullptr && *home != '\0')) {
    return PyStatus_Ok();
  }
  const char* const users = std::getenv("PYTHONPATH");
  std::string path = users != nullptr && *users != '\0' ? std::string(users) + ":" : "";
  path += folder + ":" + folder + "/lib-dynload";
  return PyConfig_SetBytesString(&config, &config.pythonpath_env, path.c_str());
}

/// Leaves the host's locale, signal handlers and C streams as they are.
inline void initialize_interpreter(const char* executable) {
  PyPreConfig early;
  PyPreConfig_InitPythonConfig(&early);
  early.configure_locale = 0;
  early.utf8_mode = 1;
  require_started(Py_PreInitialize(&early), executable);

  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  config.parse_argv = 0;
  config.install_signal_handlers = 0;
  config.configure_c_stdio = 0;
#ifdef Py_GIL_DISABLED
  config.enable_gil = 1;  // as importing viewbridge would, but later and with a warning
#endif
  PyStatus status = match_standard_library(config, executable);
  // Python derives its environment from this path.
  if (executable != nullptr && PyStatus_Exception(status) == 0) {
    status = PyConfig_SetBytesString(&config, &config.program_name, executable);
  }
  if (PyStatus_Exception(status) == 0) status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  require_started(status, executable);
}

inline void prepare_interpreter() {
  // The first import of `signal` takes Ctrl-C from the host, so do that now and give it back.
  // `threading` takes the thread that imports it for the main one. The two folders come last, so
  // that a stray file in them cannot shadow an installed package.
  const char* const code =
      "import contextlib, os, signal, sys, threading\n"
      "if signal.getsignal(signal.SIGINT) is signal.default_int_handler:\n"
      "    signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
      "with contextlib.suppress(OSError):\n"
      "    sys.path.append(os.getcwd())\n"
      "with contextlib.suppress(OSError):\n"
      "    sys.path.append(os.path.dirname(os.readlink('/proc/self/exe')))\n";
  const Object scope = checked(PyDict_New(), "viewbridge::Session");
  checked(PyRun_String(code, Py_file_input, scope.get(), scope.get()), "viewbridge::Session");
}

/// The part of finalizing that users can see. Only the thread that started Python can do the rest,
/// and only while no call is under way.
inline void run_python_exit_handlers() {
  const auto run = [](void* /*nothing*/) {
    const WithoutTraps without_traps;
    PyRun_SimpleString("import atexit; atexit._run_exitfuncs()");
    flush_python_output();
  };
  PythonEnd::unless_too_late(run, nullptr);
}

/// Finalizes Python from a `thread_local` of the main thread. `exit` destroys those before any
/// static object, whereas `atexit` would run after the statics of PyTorch and CUDA are gone.
class FinalizeAtExit {
 public:
  FinalizeAtExit() = default;
  FinalizeAtExit(const FinalizeAtExit&) = delete;
  FinalizeAtExit& operator=(const FinalizeAtExit&) = delete;
  ~FinalizeAtExit() {
    // In a forked child, the GIL may belong to a thread that no longer exists.
    if (getpid() != process_ || Py_IsInitialized() == 0) return;
    const WithoutTraps without_traps;
    PyGILState_Ensure();
    if (open_gil_scopes == 0 && (packages_gil_scopes == nullptr || *packages_gil_scopes == 0)) {
      Py_FinalizeEx();
    } else {
      run_python_exit_handlers();  // the GIL stays held, which parks the other threads
    }
  }

 private:
  pid_t process_ = getpid();
};

/// The thread that started Python, if this library did.
inline long& starting_thread() {
  static long thread = 0;
  return thread;
}

/// What is registered last runs first, so a `Session` asks when it starts and again when it ends,
/// by which time the frameworks have registered their own destructors.
template <bool AtSessionEnd>
void end_python_at_exit() {
  if (starting_thread() == 0 || Py_IsInitialized() == 0) return;
  if (starting_thread() != getpid()) {
    std::atexit(run_python_exit_handlers);
  } else if (syscall(SYS_gettid) == getpid()) {
    static thread_local const FinalizeAtExit finalize;
  }
}

/// `executable` may be null.
inline void start_python(const char* executable) {
  static std::mutex starting;
  const std::lock_guard<std::mutex> lock(starting);
  if (Py_IsInitialized() != 0) return;
  PythonEnd::refuse_second_start();

  // Extension modules look for libpython's symbols globally, and a plugin that was loaded with
  // RTLD_LOCAL hides them.
  reopen_library_of(Py_GetCopyright(), RTLD_GLOBAL);
  Libpython().require_built_version();
  const HostState host;
  load_conda_libraries(prefix_of(executable));
  initialize_interpreter(executable);
  PyEval_SaveThread();
  starting_thread() = syscall(SYS_gettid);
  end_python_at_exit<false>();
  PythonHooks::on_exit_in_call = &run_python_exit_handlers;
  const Gil gil;
  // The `site` that is built into Debian's libpython looks only for dist-packages.
  const std::string environment = text_of(Object::borrow(PySys_GetObject("prefix")));
  if (is_conda(environment)) add_packages_of(environment);
  prepare_interpreter();
}

}  // namespace viewbridge::detail
