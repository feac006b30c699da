// Figures as text, which ranks exchange and hosts save.
#pragma once

#include <string>
#include <string_view>

#include "emulator/figures/figures.hpp"

namespace viewbridge::emulator {

std::string pack(Figures figures);

/// The sum of one or more packed texts, laid end to end.
Figures unpack(std::string_view text);

}  // namespace viewbridge::emulator
