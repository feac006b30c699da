#pragma once

#include <string>
#include <vector>
#include <viewbridge/python/api.hpp>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/python/interpreter.hpp>
#include <viewbridge/python/search_path.hpp>

namespace viewbridge {

/// Connects this library's Kokkos to the viewbridge package, or throws PythonError. If Python has
/// called `initialize`, that starts it. `Session` and every conversion imply this. In a module's
/// initializer it makes a broken installation fail at import.
inline void attach() {
  const Gil gil;
  detail::api();
}

/// Where a Session finds Python's packages and the model's module.
struct SessionOptions {
  /// The folder of a virtual or conda environment, in place of the one that the build found. An
  /// interpreter that is already running keeps its own, and searches this one's packages last.
  std::string environment;
  /// Folders that are searched for modules first, in this order.
  std::vector<std::string> module_paths;
};

/// Starts Python and leaves the GIL free, or joins the running interpreter.
///
/// It may come before or after `Kokkos::initialize`, and there may be several. It leaves the
/// locale, the signal handlers and C's streams alone, and adds the working directory and the
/// executable's folder to the end of `sys.path`. Its end flushes Python's output.
///
/// Python finalizes only when the process exits, because NumPy cannot be imported twice. If a
/// thread other than the main one started it, or a call is under way at exit, only its `atexit`
/// handlers run.
class Session {
 public:
  /// Throws std::runtime_error if Python does not start, or the package does not match the headers.
  Session() {
    start_default();
    attach();
  }
  /// Also throws for a folder that is missing.
  explicit Session(const SessionOptions& options) {
    detail::require_module_paths(options.module_paths);
    if (options.environment.empty()) {
      start_default();
    } else {
      detail::start_python(detail::interpreter_in(options.environment).c_str());
    }
    const Gil gil;
    if (!options.environment.empty()) detail::add_packages_of(options.environment);
    detail::search_first(options.module_paths);
    attach();
  }
  ~Session() {
    detail::flush_python_output();
    detail::end_python_at_exit<true>();
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

 private:
  static void start_default() { detail::start_python(detail::built_python); }
};

}  // namespace viewbridge
