// A guard's passes over memory that the host can read, once the work queued on it has ended.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>

#include "emulator/scan/team.hpp"
#include "emulator/scan/walk.hpp"

namespace viewbridge::emulator {

/// The offset of a bad element, which is the first in memory if `team` is one thread. Unless
/// `bad_rows` is null, it sets the byte of each row that has one.
std::optional<std::int64_t> scan_on_host(const Check& check, std::uint8_t* bad_rows,
                                         const Team& team);

/// Copies the rows whose byte is 0.
void merge_on_host(const vb_array& destination, const vb_array& source, int row_axis,
                   const std::uint8_t* bad_rows, const Team& team);

}  // namespace viewbridge::emulator
