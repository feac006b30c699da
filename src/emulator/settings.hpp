// What a host has chosen for a shadow or a guard.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/difference.hpp"
#include "emulator/scan/limits.hpp"

namespace viewbridge::emulator {

/// With neither member, a field has to be right but for rounding.
struct FieldTolerance {
  std::optional<double> share;  // of the field's scale, for the RMS error
  std::optional<core::Tolerance> element;
  bool is_element_general = false;  // whether `element` was given for all fields at once
};

struct Bound {
  std::string field;
  std::shared_ptr<const Limits> limits;
  bool is_training_range;  // which holds only for what goes into the model
};

struct Settings {
  /// The arguments are those of `set_trial`.
  void set(std::int32_t kind, std::int32_t setting, const std::string& name, double first,
           double second);
  FieldTolerance tolerance_for(const std::string& field) const;
  /// Refuses a tolerance for any other field.
  void require_tolerances_among(const std::vector<std::string>& fields) const;

  std::optional<int> axis;  // of a guard's rows, or of a shadow's levels

  std::vector<Bound> bounds;
  double fallback_limit = 1;
  double limited_from = 0;  // a count of calls
  std::string recorded_as;
  bool routine_fills_out = false;

  // The empty name stands for every other field.
  std::map<std::string, double> shares;
  std::map<std::string, core::Tolerance> elements;
};

/// `axis` counted from the front, or VB_ANY if `array` has no such axis.
int axis_in(const vb_array& array, std::optional<int> axis);

/// `"t", "q"`, for messages.
std::string quoted_list(const std::vector<std::string>& names);

}  // namespace viewbridge::emulator
