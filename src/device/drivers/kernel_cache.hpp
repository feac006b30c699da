// Compiled kernels on disk. Any number of processes may share the folder, and nothing that goes
// wrong with it costs more than a compilation.
#pragma once

#include <optional>
#include <string>

namespace viewbridge::core {

/// `recipe` is everything that the code depends on.
std::optional<std::string> find_in_cache(const std::string& recipe);
void keep_in_cache(const std::string& recipe, const std::string& code);

}  // namespace viewbridge::core
