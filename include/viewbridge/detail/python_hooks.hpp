// Lets Python say when it is about to change what only a watched scope restores. The caller holds
// the GIL.
#pragma once

#include <Python.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <new>
#include <viewbridge/detail/attributes.hpp>
#include <viewbridge/detail/host_state.hpp>
#include <viewbridge/detail/loader.hpp>
#include <viewbridge/detail/python_output.hpp>

namespace viewbridge::detail {

class PythonHooks {
 public:
  /// At the start of a watched scope.
  __attribute__((noinline)) static void begin_watch() {
    if (!is_installed) keeping_exception(&install);
    static thread_local const ExitWitness witness;
    if (loans_left == 0) return;
    --loans_left;
    HostState::lend_team_now();
  }

  /// At its end. A model may have replaced the streams.
  __attribute__((noinline)) static void end_watch() {
    keeping_exception([] { write_through({"stdout", "stderr"}); });
  }

  /// Runs when a thread other than the main one calls `exit` inside a call. It may be null.
  static inline void (*on_exit_in_call)() = nullptr;

 private:
  /// `exit` destroys its thread's `thread_local` objects first, while PyTorch and CUDA are whole.
  struct ExitWitness {
    ~ExitWitness() {
      if (host_thread.depth != 0 && on_exit_in_call != nullptr && syscall(SYS_gettid) != getpid()) {
        on_exit_in_call();
      }
    }
  };

  static void keeping_exception(void (*action)()) {
    PyObject* pending[3] = {};
    PyErr_Fetch(&pending[0], &pending[1], &pending[2]);
    action();
    PyErr_Restore(pending[0], pending[1], pending[2]);
  }

  VIEWBRIDGE_COLD static void install() {
    is_installed = true;
    is_embedded = PyEval_GetFrame() == nullptr;
    reopen_library_of(reinterpret_cast<const void*>(&note_import), RTLD_NODELETE);
    expect_torch();
    write_through({"__stdout__", "__stderr__", "stdout", "stderr"});
    hook_imports();
    PyErr_Clear();
    hook_affinity();
  }

  static void hook_imports() {
    static PyMethodDef definition{"find_spec", as_method(&note_import), keywords, nullptr};
    const Reference finder(PyObject_CallFunction(
        reinterpret_cast<PyObject*>(&PyType_Type), "s(){sssN}", "ImportWatch", "__module__",
        "viewbridge", "find_spec", PyCFunction_New(&definition, nullptr)));
    PyObject* const finders = finder ? PySys_GetObject("meta_path") : nullptr;
    if (finders != nullptr) PyList_Insert(finders, 0, finder.get());
  }

  /// Python has no audit event for this function, so it is wrapped.
  static void hook_affinity() {
    static PyMethodDef definition{"sched_setaffinity", as_method(&set_affinity), keywords,
                                  "Set the CPU affinity of a process, or of a thread."};
    const Reference os(PyImport_ImportModule("os"));
    const Reference name(os ? PyModule_GetNameObject(os.get()) : nullptr);
    real_set_affinity = name ? PyObject_GetAttrString(os.get(), definition.ml_name) : nullptr;
    if (real_set_affinity == nullptr) return;
    const Reference wrapper(PyCFunction_NewEx(&definition, os.get(), name.get()));
    if (wrapper) PyObject_SetAttrString(os.get(), definition.ml_name, wrapper.get());
  }

  /// A finder that finds nothing. Loading an OpenMP runtime can bind the thread to one CPU.
  static PyObject* note_import(PyObject* /*self*/, PyObject* /*arguments*/, PyObject* /*names*/) {
    try {
      if (HostState::watch_now() != nullptr && expect_torch()) HostState::lend_team_now();
    } catch (const std::bad_alloc&) {
      return PyErr_NoMemory();
    }
    return Py_NewRef(Py_None);
  }

  static PyObject* set_affinity(PyObject* /*os*/, PyObject* arguments, PyObject* names) {
    const auto thread = static_cast<pid_t>(
        PyTuple_GET_SIZE(arguments) != 0 ? PyLong_AsLong(PyTuple_GET_ITEM(arguments, 0)) : 0);
    PyErr_Clear();  // the real function refuses the same argument
    const bool is_in_process = thread == 0 || syscall(SYS_tgkill, getpid(), thread, 0) == 0;
    try {
      if (Watch* const watch = is_in_process ? HostState::watch_now() : nullptr) {
        HostState::lend_team_now();
        watch->add_thread(thread);
      }
    } catch (const std::bad_alloc&) {
      return PyErr_NoMemory();
    }
    return PyObject_Call(real_set_affinity, arguments, names);
  }

  /// PyTorch's first calls may start workers, or meet traps that only the workers have. Starting
  /// a team for any other program would break its forks, as it would under a script.
  static bool expect_torch() {
    constexpr int first_calls = 16;
    if (!is_embedded || PyDict_GetItemString(PyImport_GetModuleDict(), "torch") == nullptr) {
      return false;
    }
    loans_left = first_calls;
    return true;
  }

  static PyCFunction as_method(PyCFunctionWithKeywords function) {
    return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
  }

  static constexpr int keywords = METH_VARARGS | METH_KEYWORDS;
  static inline bool is_installed = false;
  static inline bool is_embedded = false;
  static inline PyObject* real_set_affinity = nullptr;
  static inline thread_local int loans_left = 0;
};

}  // namespace viewbridge::detail
