// The counts and errors of a model, which add up over calls and ranks, and the verdict on them.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "array/difference.hpp"
#include "emulator/settings.hpp"

namespace viewbridge::emulator {

struct FieldFigures {
  std::string name;
  bool is_whole = false;  // whether it holds integers or bools
  core::Difference all{};
  std::vector<core::Difference> levels{};
  FieldTolerance tolerance{};
};

struct Counts {
  std::int64_t calls = 0;
  std::int64_t failures = 0;
  std::int64_t rows = 0;
  std::int64_t failed_rows = 0;
  std::string last_failure;
};

class Figures {
 public:
  void add(const FieldFigures& field);
  void add(const Figures& other);
  void take_tolerances(const Settings& settings);

  /// In the order in which they came.
  const std::vector<FieldFigures>& fields() const { return fields_; }
  const FieldFigures& field(const std::string& wanted) const { return fields_[places_.at(wanted)]; }

  /// Why `part`, which is all or some of a field's elements, is past that field's tolerance.
  /// Empty if it is not.
  std::string fault_of(const FieldFigures& field, const core::Difference& part) const;
  bool has_passed() const;

  std::string name;
  std::int32_t kind = VB_SHADOW;
  Counts counts;

 private:
  void drop_false_levels(FieldFigures& field) const;

  std::vector<FieldFigures> fields_;
  std::map<std::string, std::size_t> places_;
  std::set<std::size_t> level_counts_;  // of the fields that have several axes
};

/// What users read of those sums.
vb_errors errors_of(const core::Difference& sums);

/// Measures one field of one call. Its arrays may be anywhere, and one with a single element passes
/// for a number.
FieldFigures measure(const std::string& name, const core::Comparison& arrays,
                     const Settings& settings, std::int64_t call, std::int32_t process);

}  // namespace viewbridge::emulator
