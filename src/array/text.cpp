#include "array/text.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <locale>
#include <sstream>
#include <viewbridge/process/launcher.hpp>

namespace viewbridge::core {

std::string number_text(double number, int digits) {
  if (std::isnan(number)) return "nan";  // whatever its sign
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  stream.precision(digits);
  stream << number;
  return stream.str();
}

std::optional<double> number_from(const std::string& word) {
  if (word == "nan") return std::nan("");
  if (word == "inf" || word == "+inf") return HUGE_VAL;
  if (word == "-inf") return -HUGE_VAL;
  std::istringstream stream(word);
  stream.imbue(std::locale::classic());
  double number = 0;
  return stream >> number && stream.eof() ? std::optional(number) : std::nullopt;
}

std::string_view trimmed(std::string_view text) {
  constexpr const char* blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> found;
  while (!text.empty()) {
    found.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(found.back().size() + 1, text.size()));
  }
  return found;
}

int process_rank() {
  const char* const rank = detail::launcher_rank();
  return rank != nullptr ? static_cast<int>(std::strtol(rank, nullptr, 10)) : 0;
}

void warn(const std::string& text) {
  const char* const rank = detail::launcher_rank();
  const std::string where = rank != nullptr ? "rank " + std::string(rank) + ": " : "";
  std::fprintf(stderr, "%sviewbridge: %s\n", where.c_str(), text.c_str());
}

}  // namespace viewbridge::core
