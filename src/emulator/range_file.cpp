#include "emulator/range_file.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "array/errors.hpp"
#include "array/text.hpp"

namespace viewbridge::emulator {
namespace {

[[noreturn]] void refuse_range(const std::string& rule, std::string_view found) {
  constexpr std::size_t enough = 40;
  throw core::Refusal("expected " + rule + ", got \"" + std::string(found.substr(0, enough)) +
                      "\". Correct it, or write the file with python -m viewbridge range.");
}

std::shared_ptr<const Limits> limits_in(std::string text) {
  text.erase(std::min(text.find('#'), text.size()));
  std::vector<double> numbers;
  bool allows_nan = false;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word.back() == ',') word.pop_back();
    const std::optional<double> number = core::number_from(word);
    if (!number || allows_nan) refuse_range("numbers such as -1.5e3, and then at most nan", word);
    allows_nan = word == "nan";
    if (!allows_nan) numbers.push_back(*number);
  }
  if (numbers.empty() || numbers.size() % 2 != 0)
    refuse_range("pairs of a low and a high bound", core::trimmed(text));
  for (std::size_t at = 0; at < numbers.size(); at += 2) {
    if (numbers[at] <= numbers[at + 1]) continue;
    refuse_range("the low bound first",
                 core::number_text(numbers[at]) + ' ' + core::number_text(numbers[at + 1]));
  }
  return std::make_shared<Limits>(std::move(numbers), allows_nan);
}

}  // namespace

std::map<std::string, std::shared_ptr<const Limits>> read_range_file(const std::string& path) {
  std::map<std::string, std::shared_ptr<const Limits>> fields;
  std::ifstream file(path, std::ios::binary);
  std::string line;
  const auto read_line = [&] {
    if (line.rfind("\xEF\xBB\xBF", 0) == 0) line.erase(0, 3);
    if (line.rfind("\x89HDF", 0) == 0) {
      throw core::Refusal(
          "expected a range, got a recording. Write its range with python -m viewbridge range.");
    }
    if (line.find('\0') != std::string::npos) {
      throw core::Refusal("expected UTF-8 text, got UTF-16 or binary data. Save it as UTF-8.");
    }
    const std::string_view text = core::trimmed(line);
    if (text.find('\r') != std::string_view::npos) {
      throw core::Refusal(
          "expected lines that end in a line feed, got a bare carriage return. Save it with Unix "
          "line ends.");
    }
    if (text.empty() || text[0] == '#') return;
    // A name may hold a colon or a hash, and a comment at the end may hold a colon.
    const std::size_t colon = text.rfind(':', text.find('#', text.find(':')));
    if (colon == std::string_view::npos || colon == 0) refuse_range("FIELD: LOW HIGH", text);
    const std::string name(core::trimmed(text.substr(0, colon)));
    if (!fields.emplace(name, limits_in(std::string(text.substr(colon + 1)))).second)
      refuse_range("each field once", name);
  };
  for (int number = 1; std::getline(file, line); ++number)
    core::in_operation([&] { return path + ", line " + std::to_string(number); }, read_line);
  if (!file.eof()) {
    throw core::Refusal("cannot read \"" + path + "\": " + std::generic_category().message(errno) +
                        ". Check the path.");
  }
  if (fields.empty()) core::in_operation(path.c_str(), [] { refuse_range("FIELD: LOW HIGH", ""); });
  return fields;
}

}  // namespace viewbridge::emulator
