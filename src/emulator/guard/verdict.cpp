#include "emulator/guard/verdict.hpp"

#include <algorithm>
#include <cstddef>

#include "array/array.hpp"
#include "array/masked_traps.hpp"
#include "array/text.hpp"
#include "device/copies/cast.hpp"
#include "emulator/copies.hpp"
#include "emulator/scan/scan.hpp"

namespace viewbridge::emulator {
namespace {

/// What a check is about.
struct Subject {
  const GuardedField* field;
  const Bound* bound;
  bool is_input;
};

struct CheckList {
  void add(const Check& check, const Subject& subject) {
    checks.push_back(check);
    subjects.push_back(subject);
  }

  std::vector<Check> checks;
  std::vector<Subject> subjects;
};

/// The inputs come first, since a bad one explains a bad output.
CheckList checks_of(const std::vector<GuardedField>& fields) {
  CheckList list;
  for (const GuardedField& field : fields) {
    if (field.role != Role::input && field.role != Role::updated) continue;
    const vb_array& given = field.saved ? field.saved.array : field.array;
    for (const Bound* bound : field.bounds)
      list.add({given, field.row_axis, bound->limits.get()}, {&field, bound, true});
  }
  for (const GuardedField& field : fields) {
    if (!field.is_written() || (field.role == Role::result && !field.modelled)) continue;
    const auto own = std::find_if(field.bounds.begin(), field.bounds.end(),
                                  [](const Bound* one) { return !one->is_training_range; });
    const Bound* const bound = own != field.bounds.end() ? *own : nullptr;
    if (bound == nullptr && !field.is_marked && core::precision_of(field.array.dtype) == 0)
      continue;
    list.add({field.array, field.row_axis, bound != nullptr ? bound->limits.get() : nullptr,
              field.role == Role::updated ? &field.saved.array : nullptr, field.is_marked},
             {&field, bound, false});
  }
  return list;
}

std::string cause_text(const Subject& subject, const BadElement& bad) {
  const auto& [field, bound, is_input] = subject;
  const int rank = field->array.rank;
  const std::string at = rank != 0 ? " at " + core::tuple_text(bad.index.data(), rank) : "";
  if (bad.is_unwritten) return "the model did not write " + field->name + at + unwritten_remedy;
  if (!is_input && (bound == nullptr || !bad.is_finite)) {
    if (field->role == Role::result) return "the model returned NaN or infinity" + at + '.';
    return "the model wrote NaN or infinity to " + field->name + at + '.';
  }
  const core::MaskedTraps masked;
  return (is_input ? "the input " : "the model's ") + field->name + " is " +
         core::number_text(bad.value) + at +
         (bound->is_training_range ? ", outside its training range of "
                                   : ", outside its bounds of ") +
         bound->limits->text(bad.in_row % bound->limits->count()) + '.';
}

}  // namespace

std::optional<Rejection> judge(const std::vector<GuardedField>& fields, std::int64_t rows,
                               const Team& team) {
  const CheckList all = checks_of(fields);
  Rejection rejection{"another thread changed the arrays during the call."};
  const std::vector<bool> has_failed = scan(all.checks, rejection.bad_rows, team);
  CheckList failed;
  CheckList common;  // to all rows
  for (std::size_t at = 0; at < has_failed.size(); ++at) {
    if (!has_failed[at]) continue;
    (all.checks[at].row_axis != VB_ANY ? failed : common).add(all.checks[at], all.subjects[at]);
  }
  if (failed.checks.empty() && common.checks.empty()) return std::nullopt;

  std::int64_t first_row = VB_ANY;
  if (common.checks.empty()) {
    std::vector<std::uint8_t>& bad = rejection.bad_rows;
    bad.resize(rows);
    scan(failed.checks, bad, team);
    first_row = (std::find(bad.begin(), bad.end(), 1) - bad.begin()) % rows;
  }
  const CheckList& causes = common.checks.empty() ? failed : common;
  for (std::size_t at = 0; at < causes.checks.size(); ++at) {
    if (const std::optional<BadElement> bad = find_bad_element(causes.checks[at], first_row)) {
      rejection.cause = cause_text(causes.subjects[at], *bad);
      break;
    }
  }
  return rejection;
}

}  // namespace viewbridge::emulator
