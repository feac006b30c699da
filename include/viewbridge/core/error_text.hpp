#pragma once

#include <exception>
#include <string>

namespace viewbridge::detail {

/// Runs `action` for the C ABI: null on success, or text that lasts until the thread's next error.
template <class Action>
const char* error_text_of(const Action& action) noexcept {
  try {
    action();
    return nullptr;
  } catch (const std::exception& error) {
    static thread_local std::string text;
    text = error.what();
    return text.c_str();
  }
}

}  // namespace viewbridge::detail
