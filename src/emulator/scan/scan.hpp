// Finds the bad elements of arrays in any space, where they lie if a kernel can.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "array/array.hpp"
#include "emulator/scan/team.hpp"
#include "emulator/scan/walk.hpp"

namespace viewbridge::emulator {

/// Whether each check failed. Unless `bad_rows` is empty, every check has a row axis, and the byte
/// of each row with a bad element is set.
std::vector<bool> scan(const std::vector<Check>& checks, std::vector<std::uint8_t>& bad_rows,
                       const Team& team);

struct BadElement {
  core::Axes index;
  std::int64_t in_row;  // its place in row-major order, if one row was searched
  double value;
  bool is_finite;
  bool is_unwritten;
};

/// The first in row-major order, of one row or, for VB_ANY, of the whole array.
std::optional<BadElement> find_bad_element(const Check& check, std::int64_t row);

/// Copies the rows whose byte is 0, between two arrays of one type and shape.
void copy_good_rows(const vb_array& destination, const vb_array& source, int row_axis,
                    const std::vector<std::uint8_t>& bad_rows, const Team& team);

}  // namespace viewbridge::emulator
