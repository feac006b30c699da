// What the Python package does for the library, once it has been imported.
#pragma once

#include <viewbridge/abi.h>

#include <atomic>
#include <memory>
#include <string>
#include <viewbridge/core/keeper.hpp>

namespace viewbridge::core {

using detail::Boxed;
using detail::Kept;

/// Each takes the GIL itself, and does nothing once Python has ended.
struct Bindings {
  void (*with_gil)(void (*action)(void*), void* context);
  std::string (*label_of)(_object* owner);
  Kept (*keep)(_object* owner);

  // For the tools.
  void (*note_runtime)(const vb_runtime& runtime);
  bool (*begin_copy)(const vb_array& destination, const vb_array& source);
  void (*end_copy)();
  std::shared_ptr<void> (*note_allocation)(const vb_array& array, const char* label);

  /// Gives a status.
  std::int32_t (*open)(const char* module, const char* attribute, vb_model** model);
};

/// Null until then.
extern std::atomic<const Bindings*> bindings;

}  // namespace viewbridge::core
