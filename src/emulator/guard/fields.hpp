// The arrays and numbers of a guarded call, with their rows and their bounds.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <vector>

#include "array/ownership.hpp"
#include "call/arguments.hpp"
#include "device/memory/buffer.hpp"
#include "emulator/settings.hpp"

namespace viewbridge::emulator {

enum class Role : std::uint8_t { input, updated, output, result };

struct GuardedField {
  std::string name;
  Role role = Role::input;
  vb_array array{};
  core::Holder holder{};  // since a callback may resize the host's View
  std::vector<const Bound*> bounds{};
  int row_axis = VB_ANY;
  bool is_marked = false;
  core::Buffer saved{};     // what it held before the model ran
  core::Buffer modelled{};  // what the model gave, for the good rows

  bool is_written() const { return role != Role::input; }
};

/// The call's arrays in order, then those of its numbers that have bounds, and last its result if
/// it wants one, which is empty so far. Refuses bounds for any other name.
std::vector<GuardedField> fields_of(const vb_call& call, const call::Arguments& arguments,
                                    const vb_model& model, const Settings& settings);

/// Gives the number of rows, or VB_ANY for a guard that does not work by row, and notes which
/// fields have them. The outputs decide: an input with another extent is common to all rows.
std::int64_t find_rows(std::vector<GuardedField>& fields, const Settings& settings,
                       bool has_model_run);

}  // namespace viewbridge::emulator
