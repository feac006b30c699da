#include "tools/collectors/json.hpp"

#include <algorithm>

namespace viewbridge::tools::json {
namespace {

/// Of the UTF-8 character at the start of `text`, or 0 if there is none.
std::size_t character_length(std::string_view text) {
  const auto byte = [text](std::size_t index) {
    return index < text.size() ? static_cast<unsigned char>(text[index]) : 0U;
  };
  const unsigned first = byte(0);
  if (first < 0x80) return 1;
  if (first < 0xC2 || first > 0xF4) return 0;
  const bool is_overlong = (first == 0xE0 && byte(1) < 0xA0) || (first == 0xF0 && byte(1) < 0x90);
  const bool is_no_code = (first == 0xED && byte(1) > 0x9F) || (first == 0xF4 && byte(1) > 0x8F);
  if (is_overlong || is_no_code) return 0;
  const std::size_t length = first < 0xE0 ? 2 : (first < 0xF0 ? 3 : 4);
  for (std::size_t index = 1; index < length; ++index) {
    if ((byte(index) & 0xC0U) != 0x80) return 0;
  }
  return length;
}

}  // namespace

std::string quote(std::string_view label) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = "\"";
  while (!label.empty()) {
    const auto byte = static_cast<unsigned char>(label.front());
    const std::size_t length = character_length(label);
    if (length == 0 || byte < ' ') {
      text += length == 0 ? R"(\\x)" : R"(\u00)";
      text += {digits[byte / 16], digits[byte % 16]};
    } else {
      if (byte == '"' || byte == '\\') text += '\\';
      text += label.substr(0, length);
    }
    label.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text + '"';
}

std::string decimal(std::int64_t count, std::size_t decimals) {
  std::string text = std::to_string(std::max<std::int64_t>(count, 0));
  if (text.size() <= decimals) text.insert(0, decimals + 1 - text.size(), '0');
  return text.insert(text.size() - decimals, ".");
}

std::string object(std::initializer_list<std::pair<const char*, std::string>> members) {
  std::string text = "{";
  for (const auto& [key, value] : members) {
    text.append(text.size() > 1 ? ",\"" : "\"").append(key).append("\":").append(value);
  }
  return text + "}";
}

std::string list(const std::vector<std::string>& items, const char* separator) {
  std::string text = "[";
  for (const std::string& item : items) text.append(text.size() > 1 ? separator : "").append(item);
  return text + "]";
}

}  // namespace viewbridge::tools::json
