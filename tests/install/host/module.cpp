// The same job, in a module that Python loads.
#include <Python.h>

#include "job.hpp"

namespace {

PyObject* run(PyObject* /*module*/, PyObject* environment) {
  const char* folder = PyUnicode_AsUTF8(environment);
  if (folder == nullptr) return nullptr;
  PyThreadState* state = PyEval_SaveThread();
  run_job(folder);
  PyEval_RestoreThread(state);
  Py_RETURN_NONE;
}

PyMethodDef methods[] = {{"run", &run, METH_O, nullptr}, {}};
PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "host", nullptr, -1, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
PyMODINIT_FUNC PyInit_host() { return PyModule_Create(&definition); }
