// How functions of NVIDIA's driver are found and called. It is looked up at run time, so building
// needs no toolkit.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <exception>

namespace viewbridge::core::cuda {

using Handle = void*;  // a context, stream, event, module or function

/// One function of an NVIDIA library. Each returns a status, which is 0 for success.
template <class... Parameters>
struct Entry {
  Entry(void* library, const char* symbol)
      : name(symbol), function(reinterpret_cast<int (*)(Parameters...)>(dlsym(library, symbol))) {}

  const char* name;
  int (*function)(Parameters...);
};

inline constexpr const char* driver_library = "libcuda.so.1";

/// Throws for a status of the driver other than 0.
void check(const char* function, int status);

template <class... Parameters, class... Arguments>
void call(const Entry<Parameters...>& entry, Arguments... arguments) {
  const int status = entry.function(arguments...);
  if (status != 0) check(entry.name, status);
}

/// Keeps the exception being handled, unless an earlier one waits.
void note_error() noexcept;
/// Throws the one that was kept, once.
void report_earlier_error();

/// For a destructor, which cannot throw. The next ordering of any CUDA memory does.
template <class Action>
void or_report_later(const Action& action) noexcept {
  try {
    action();
  } catch (const std::exception&) {
    note_error();
  }
}

/// A device's primary context, which this creates if nobody has.
Handle context_of(std::int32_t ordinal);

/// Makes a context current for a scope, and then restores the caller's.
class InContext {
 public:
  explicit InContext(Handle context);
  ~InContext();
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;

 private:
  int (*pop_)(Handle*) = nullptr;
};

}  // namespace viewbridge::core::cuda
