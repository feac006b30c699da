// Runs Python source from a test. All of it shares `__main__`, with `np` and `vb` imported.
#pragma once

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <initializer_list>
#include <string>
#include <viewbridge/viewbridge.hpp>

namespace vb = viewbridge;

inline vb::Object run_source(const std::string& source, int mode) {
  const vb::Gil gil;
  PyObject* scope = PyModule_GetDict(PyImport_AddModule("__main__"));
  const auto run = [scope](const char* text, int start) {
    return vb::detail::checked(PyRun_String(text, start, scope, scope), "test code");
  };
  run("import numpy as np, viewbridge as vb", Py_file_input);
  return run(source.c_str(), mode);
}

inline void execute(const std::string& statements) { run_source(statements, Py_file_input); }

inline vb::Object evaluate(const std::string& expression) {
  return run_source(expression, Py_eval_input);
}

inline vb::Function function(const std::string& expression) {
  return vb::Function(evaluate(expression).get());
}

/// `str(expression)`, in which `v` is the argument.
template <class Argument>
std::string show(const std::string& expression, const Argument& argument) {
  return function("lambda v: str((" + expression + "))").call<std::string>(argument);
}

inline std::string show(const std::string& expression) { return show(expression, 0); }

/// Whether `action` throws an `Error` whose text has all of `parts`.
template <class Error, class Action>
testing::AssertionResult throws(const Action& action, std::initializer_list<std::string> parts) {
  try {
    action();
  } catch (const Error& error) {
    for (const std::string& part : parts) {
      if (std::string(error.what()).find(part) == std::string::npos) {
        return testing::AssertionFailure() << "no '" << part << "' in: " << error.what();
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}
