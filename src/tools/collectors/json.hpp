// As much JSON as the built-in tools write.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace viewbridge::tools::json {

/// A label is any bytes. Those that are not UTF-8 become text such as \xff, as they do in Python.
std::string quote(std::string_view label);

/// `count` divided by ten to the power of `decimals`, exactly and in any locale.
std::string decimal(std::int64_t count, std::size_t decimals);

// The values of these are JSON already.
std::string object(std::initializer_list<std::pair<const char*, std::string>> members);
std::string list(const std::vector<std::string>& items, const char* separator = ",\n");

}  // namespace viewbridge::tools::json
