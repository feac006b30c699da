// What a destructor may still do while Python ends, after that, and in the child of a fork.
#pragma once

#include <Python.h>
#include <pthread.h>

#include <atomic>
#include <stdexcept>
#include <viewbridge/process/attributes.hpp>
#include <viewbridge/process/gate.hpp>
#include <viewbridge/python/parking.hpp>

namespace viewbridge::detail {

class VIEWBRIDGE_LOCAL PythonEnd {
 public:
  /// Runs `action` under the GIL, unless this thread might never get that. A thread that only
  /// releases is never parked, since a static destructor may join it.
  static void unless_too_late(void (*action)(void*), void* argument) noexcept {
    if (Py_IsInitialized() == 0 || has_ended) return;
    if (PyGILState_Check() != 0) return run(action, argument);
    const Gate<PythonEnd> gate;
    if (gate.admits() && !gil_may_be_lost && Py_IsInitialized() != 0) run(action, argument);
  }

  static void note_gil_taken() {
    if (gil_may_be_lost.load(std::memory_order_relaxed)) gil_may_be_lost = false;
  }

  static void refuse_second_start() {
    if (!has_ended) return;
    throw std::runtime_error(
        "viewbridge: Python has ended, and NumPy cannot be imported twice in one process. Call "
        "Py_FinalizeEx only after the last use, or leave that to viewbridge::Session.");
  }

  /// Under the GIL. `on_end` may be null. False with an exception set on failure.
  static bool watch(void (*on_end)()) {
    static PyMethodDef handler{"close_gate", &close_gate, METH_NOARGS, nullptr};
    observer = on_end;
    Gate<PythonEnd>::open();
    pthread_atfork(nullptr, nullptr, [] { gil_may_be_lost = PyGILState_Check() == 0; });

    // The interpreter's own dict dies last. Py_AtExit has only 32 places for the whole process.
    PyObject* const kept = PyInterpreterState_GetDict(PyInterpreterState_Main());
    PyObject* const witness = PyCapsule_New(&handler, nullptr, nullptr);
    const bool is_kept = witness != nullptr && PyDict_SetItem(kept, witness, Py_None) == 0;
    if (is_kept) PyCapsule_SetDestructor(witness, &note_end);
    Py_XDECREF(witness);

    PyObject* const handlers = is_kept ? PyImport_ImportModule("atexit") : nullptr;
    if (handlers == nullptr) return false;
    PyObject* const registered =
        PyObject_CallMethod(handlers, "register", "N", PyCFunction_New(&handler, nullptr));
    Py_DECREF(handlers);
    Py_XDECREF(registered);
    return registered != nullptr;
  }

 private:
  __attribute__((noinline)) static void run(void (*action)(void*), void* argument) {
    ParkIfEnded parking;
    const PyGILState_STATE state = PyGILState_Ensure();
    action(argument);
    PyGILState_Release(state);
    parking.disarm();
  }

  static PyObject* close_gate(PyObject* /*self*/, PyObject* /*nothing*/) {
    PyThreadState* const thread = PyEval_SaveThread();
    Gate<PythonEnd>::close();
    PyEval_RestoreThread(thread);
    return Py_NewRef(Py_None);
  }

  static void note_end(PyObject* /*witness*/) {
    has_ended = true;
    if (observer != nullptr) observer();
  }

  static inline std::atomic<bool> has_ended{false};
  /// After a fork, it may belong to a thread that the child does not have.
  static inline std::atomic<bool> gil_may_be_lost{false};
  static inline void (*observer)() = nullptr;
};

}  // namespace viewbridge::detail
