#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge {

/// A Python exception. It holds text only, so it may outlive the call's arguments and Python.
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
  const std::string& message() const noexcept { return message_; }
  /// As Python would print it. Empty when no Python code ran.
  const std::string& traceback() const noexcept { return traceback_; }

 private:
  std::string type_;
  std::string message_;
  std::string traceback_;
};

/// A value that cannot cross between C++ and Python as it is.
class ConversionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace viewbridge
