// The name that a generated header declares, in the global namespace.
#pragma once

#include <string>

namespace viewbridge::network::header {

bool is_in_identifier(char letter);

/// Refuses what is no identifier, and the names that C++ and the header's own includes have taken.
void require_class_name(const std::string& name);

}  // namespace viewbridge::network::header
