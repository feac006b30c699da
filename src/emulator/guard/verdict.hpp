// Whether a guarded model's values can stand, and if not, in which rows and why.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "emulator/guard/fields.hpp"
#include "emulator/scan/team.hpp"

namespace viewbridge::emulator {

struct Rejection {
  std::string cause;
  std::vector<std::uint8_t> bad_rows{};  // a byte for each row, or none if the whole call is bad
};

std::optional<Rejection> judge(const std::vector<GuardedField>& fields, std::int64_t rows,
                               const Team& team);

}  // namespace viewbridge::emulator
