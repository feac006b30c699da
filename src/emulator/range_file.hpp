// The text file of `python -m viewbridge range`, which people may also type.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "emulator/scan/limits.hpp"

namespace viewbridge::emulator {

/// Each line is `FIELD: LOW HIGH`, with a pair for each element of a row if there are more, and
/// then the word `nan` if the field may hold that. A line that starts with `#` is a comment.
std::map<std::string, std::shared_ptr<const Limits>> read_range_file(const std::string& path);

}  // namespace viewbridge::emulator
