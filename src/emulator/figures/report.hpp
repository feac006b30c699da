// Figures for people to read.
#pragma once

#include <string>

#include "emulator/figures/figures.hpp"

namespace viewbridge::emulator {

/// One sentence, with no line feed.
std::string counts_text(const std::string& name, std::int32_t kind, const Counts& counts);

/// A line for each field, then each field's worst element and its levels.
std::string error_tables(const Figures& figures);

/// A line for each field that is past its tolerance.
std::string faults_text(const Figures& figures);

/// All three, and the verdict.
std::string report_of(const Figures& figures);

/// "3 of 96 rows (3.1%)".
std::string share_text(std::int64_t part, std::int64_t whole, const char* unit);

}  // namespace viewbridge::emulator
