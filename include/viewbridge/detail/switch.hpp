#pragma once

#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace viewbridge::detail {

/// Whether `text` says on or off, in any case and with blanks around; nothing for any other text.
inline std::optional<bool> parse_switch(std::string_view text) {
  constexpr std::string_view blanks = " \t\n\v\f\r";
  const auto first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return false;
  std::string word(text.substr(first, text.find_last_not_of(blanks) + 1 - first));
  // std::tolower would depend on the host's locale.
  for (char& letter : word)
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  for (const char* off : {"0", "off", "false", "no"})
    if (word == off) return false;
  for (const char* on : {"1", "on", "true", "yes"})
    if (word == on) return true;
  return std::nullopt;
}

/// Whether an environment variable is on. It is off when unset or empty.
inline bool read_switch(const char* variable) {
  const char* const value = std::getenv(variable);
  if (value == nullptr) return false;
  if (const std::optional<bool> is_on = parse_switch(value)) return *is_on;
  throw std::invalid_argument(std::string(variable) + " is a switch, but is set to \"" + value +
                              "\". Use 1, on, true or yes, or else 0, off, false or no.");
}

/// For a variable that names a file or a folder: its value, or nothing if that is a word for off.
/// `what` is "file" or "folder".
inline std::string read_path_or_off(const char* variable, const char* what) {
  const char* const value = std::getenv(variable);
  if (value == nullptr) return {};
  const std::optional<bool> is_on = parse_switch(value);
  if (!is_on) return value;
  if (!*is_on) return {};
  throw std::invalid_argument(std::string(variable) + " takes the name of a " + what +
                              ", but is set to \"" + value + "\". Give a name, or use 0 or off.");
}

}  // namespace viewbridge::detail
