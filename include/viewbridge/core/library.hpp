// Finds the library's table, and carries errors across it.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <cstdint>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <string>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

/// The headers in this folder know nothing of Kokkos, Python or the linker. Where those matter, a
/// template calls a function with a `Late` tag, so the call is resolved once the program has
/// included all that it uses. The default takes `AnyHost`, and a better overload takes `Host`.
struct AnyHost {};
struct Host : AnyHost {};
template <class... Dependence>
struct Late : Host {};

VIEWBRIDGE_LOCAL inline std::atomic<const vb_library*> known_library{nullptr};
/// The Kokkos of this program or plugin, once one of its files has used that.
VIEWBRIDGE_LOCAL inline std::atomic<const vb_runtime*> known_runtime{nullptr};

inline const vb_library* linked_library(AnyHost /*host*/) { return nullptr; }
inline const vb_library* pythons_library(AnyHost /*host*/) { return nullptr; }
VIEWBRIDGE_LOCAL inline const vb_runtime* host_runtime(AnyHost /*host*/) { return known_runtime; }

/// Null in a program that reaches it through Python, while that is not running.
template <class... Dependence>
VIEWBRIDGE_LOCAL const vb_library* find_library() {
  const vb_library* found = known_library.load(std::memory_order_acquire);
  if (found != nullptr) return found;
  found = linked_library(Late<Dependence...>());
  if (found == nullptr) found = pythons_library(Late<Dependence...>());
  if (found != nullptr) known_library = found;
  return found;
}

template <class... Dependence>
VIEWBRIDGE_LOCAL const vb_library& library() {
  if (const vb_library* found = find_library<Dependence...>()) return *found;
  throw std::runtime_error(
      "viewbridge: Python is not running. Create a viewbridge::Session first, or include "
      "<viewbridge/core.hpp> and link viewbridge::core.");
}

/// The interpreter that the build found, or null.
inline constexpr const char* built_python =
#ifdef VIEWBRIDGE_PYTHON_EXECUTABLE
    VIEWBRIDGE_PYTHON_EXECUTABLE;
#else
    nullptr;
#endif

[[noreturn]] VIEWBRIDGE_COLD inline void throw_error(const vb_error& error) {
  if (error.status == VB_CONVERSION_ERROR) throw ConversionError(error.text);
  if (error.status != VB_PYTHON_ERROR) throw std::runtime_error(error.text);
  // The text is the context, and then what PythonError adds to any.
  const std::size_t added =
      std::strlen(PythonError("", error.type, error.message, error.traceback).what());
  const std::string context = std::string(error.text).substr(0, std::strlen(error.text) - added);
  const PythonError raised(context, error.type, error.message, error.traceback);
  if (error.exit == VB_NO_EXIT) throw PythonError(raised);
  const ExitRequest request(raised, static_cast<vb_exit>(error.exit), error.exit_code);
  if (before_exit_request != nullptr) before_exit_request();
  throw ExitRequest(request);
}

/// Throws the library's latest error, for a status that one of its functions gave.
VIEWBRIDGE_LOCAL inline void check(std::int32_t status) {
  if (status != VB_OK) throw_error(*known_library.load()->error());
}

/// Makes it the library's latest error, and gives its status.
VIEWBRIDGE_LOCAL VIEWBRIDGE_COLD inline std::int32_t fail_with(const std::exception& error) {
  vb_error described{VB_OTHER_ERROR, error.what(), "", "", "", VB_NO_EXIT, 0};
  if (dynamic_cast<const ConversionError*>(&error) != nullptr)
    described.status = VB_CONVERSION_ERROR;
  if (const auto* raised = dynamic_cast<const PythonError*>(&error)) {
    described.status = VB_PYTHON_ERROR;
    described.type = raised->type().c_str();
    described.message = raised->message().c_str();
    described.traceback = raised->traceback().c_str();
  }
  if (const auto* request = dynamic_cast<const ExitRequest*>(&error)) {
    described.exit = request->exit;
    described.exit_code = request->code;
  }
  return known_library.load()->fail(&described);
}

/// Runs `action` for the ABI.
template <class Action>
VIEWBRIDGE_LOCAL std::int32_t status_from(const Action& action) {
  try {
    action();
    return VB_OK;
  } catch (const std::exception& error) {
    return fail_with(error);
  }
}

/// Puts the text that `name()` gives in front of the refusals of `action`.
template <class Name, class Action>
auto in_context(const Name& name, const Action& action) {
  try {
    return action();
  } catch (const ConversionError& refusal) {
    throw ConversionError(std::string(name()) + ": " + refusal.what());
  }
}

}  // namespace viewbridge::detail
