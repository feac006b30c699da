// What a file may ask for. docs/exported-models.md states each of these.
#pragma once

#include <cstdint>

namespace viewbridge::network::limits {

inline constexpr std::int64_t file_bytes = std::int64_t{1} << 31;
inline constexpr std::int64_t weight_bytes = std::int64_t{1} << 33;
/// Nodes, attributes, names and extents in a file.
inline constexpr std::int64_t file_entries = 500'000;
/// Graphs within graphs.
inline constexpr int nesting = 16;
inline constexpr int arguments = 256;
/// Derivatives of derivatives. docs/derivatives.md states this one.
inline constexpr int derivatives = 6;
/// Of an intermediate value. Inputs and outputs have at most VB_MAX_RANK axes.
inline constexpr int rank = 16;
inline constexpr std::int64_t elements = std::int64_t{1} << 30;
/// Primitives and operators, with loops unrolled.
inline constexpr std::int64_t steps = 500'000;
/// Bytes of constants and index tables to compute at load, on top of a share for each byte of the
/// weights and of the arguments.
inline constexpr std::int64_t derived_bytes = std::int64_t{1} << 27;
inline constexpr std::int64_t derived_bytes_per_byte = 16;
/// Of one row's intermediate values.
inline constexpr std::int64_t working_bytes = (std::int64_t{1} << 31) - 1;

}  // namespace viewbridge::network::limits
