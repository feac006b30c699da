// The tool library calls this before Python has imported the bindings, or has even started.
#include <Python.h>

#include <cstdio>
#include <viewbridge/python/interpreter.hpp>

#include "tools/python/python_host.hpp"

namespace {

using viewbridge::detail::checked;

constexpr const char* context = "viewbridge: a Python tool is left out";

void load(const char* package_parent, const char* script) {
  const viewbridge::Gil gil;
  // The program's own interpreter may belong to another environment.
  viewbridge::detail::run_with_path("import sys\nif path not in sys.path: sys.path.append(path)\n",
                                    package_parent);
  const auto loader = checked(PyImport_ImportModule("viewbridge.tools._script"), context);
  checked(PyObject_CallMethod(loader.get(), "load", "y", script), context);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] viewbridge::tools::LoadScript viewbridge_load_tool_script;

void viewbridge_load_tool_script(const char* executable, const char* package_parent,
                                 const char* script) {
  try {
    viewbridge::detail::start_python(*executable != '\0' ? executable : nullptr);
    load(package_parent, script);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}
