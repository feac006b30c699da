#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge {

/// A Python exception, `SystemExit` included. It refers to no Python object, so it may outlive the
/// call's arguments and Python. `what()` has the type, the message and the traceback.
class PythonError : public std::runtime_error {
 public:
  VIEWBRIDGE_COLD PythonError(const std::string& context, std::string type, std::string message,
                              std::string traceback)
      : std::runtime_error(context + ": " + type + ": " + message +
                           (traceback.empty() ? "" : "\n\n" + traceback)),
        type_(std::move(type)),
        message_(std::move(message)),
        traceback_(std::move(traceback)) {}

  /// The name of the exception's class, such as "ValueError".
  const std::string& type() const noexcept { return type_; }
  /// The exception's text.
  const std::string& message() const noexcept { return message_; }
  /// As Python would print it. Empty when no Python code ran.
  const std::string& traceback() const noexcept { return traceback_; }

 private:
  std::string type_;
  std::string message_;
  std::string traceback_;
};

/// An argument, a result or a model that cannot be used as it is.
class ConversionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail {

/// `sys.exit` and Ctrl-C, which stay what they are when they cross C++ back into Python.
class ExitRequest final : public PythonError {
 public:
  ExitRequest(const PythonError& error, vb_exit kind, std::int64_t exit_code)
      : PythonError(error), exit(kind), code(exit_code) {}

  vb_exit exit;
  std::int64_t code;
};

/// The headers for pybind11 and nanobind set this, which teaches those to translate one.
VIEWBRIDGE_LOCAL inline void (*before_exit_request)() = nullptr;

}  // namespace detail
}  // namespace viewbridge
