#include "emulator/figures/figures.hpp"

#include <algorithm>
#include <cmath>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/masked_traps.hpp"
#include "array/text.hpp"
#include "device/copies/cast.hpp"
#include "device/memory/buffer.hpp"

namespace viewbridge::emulator {
namespace {

/// Of a field's scale. A float32 copy of a float64 routine usually stays below it.
constexpr double rounding_share = 1e-5;

/// A spread that is only the rounding of a constant is no scale.
bool is_constant(const core::Spread& signal) {
  constexpr double smallest_variation = 1e-6;
  const auto count = static_cast<double>(std::max<std::int64_t>(signal.count, 1));
  return std::sqrt(signal.squares / count) <= smallest_variation * signal.mean.magnitude();
}

std::string times_scale(double error, double scale) {
  if (scale == 0)
    return core::number_text(error, 3) + ", where the routine gives or changes nothing";
  return core::number_text(error, 3) + ", or " + core::number_text(error / scale, 3) +
         " of its scale";
}

}  // namespace

void Figures::add(const FieldFigures& field) {
  const auto [place, is_new] = places_.try_emplace(field.name, fields_.size());
  if (is_new) fields_.push_back({field.name, field.is_whole, {}, {}, field.tolerance});
  FieldFigures& total = fields_[place->second];
  total.all.add(field.all);
  total.levels.resize(std::max(total.levels.size(), field.levels.size()));
  for (std::size_t at = 0; at < field.levels.size(); ++at) total.levels[at].add(field.levels[at]);
  drop_false_levels(total);
  if (total.all.worst.axes > 1 && level_counts_.insert(total.levels.size()).second) {
    for (FieldFigures& earlier : fields_) drop_false_levels(earlier);
  }
}

/// The only axis of a surface field counts columns, which may be millions. That of a profile has
/// the levels of a wider field, or their interfaces.
void Figures::drop_false_levels(FieldFigures& field) const {
  const std::size_t count = field.levels.size();
  if (field.all.worst.axes > 1 || count == 0 || level_counts_.empty()) return;
  if (level_counts_.lower_bound(count - 1) == level_counts_.upper_bound(count + 1))
    field.levels = std::vector<core::Difference>();
}

void Figures::add(const Figures& other) {
  counts.calls += other.counts.calls;
  counts.failures += other.counts.failures;
  counts.rows += other.counts.rows;
  counts.failed_rows += other.counts.failed_rows;
  if (other.counts.failures != 0) counts.last_failure = other.counts.last_failure;
  for (const FieldFigures& field : other.fields_) add(field);
}

void Figures::take_tolerances(const Settings& settings) {
  for (FieldFigures& field : fields_) field.tolerance = settings.tolerance_for(field.name);
}

std::string Figures::fault_of(const FieldFigures& field, const core::Difference& part) const {
  const std::string of_all = " of " + std::to_string(part.count) + " elements ";
  if (part.unwritten != 0) return std::to_string(part.unwritten) + of_all + "were not written";
  if (std::isinf(part.max_error)) return "only one side has NaN or infinity in some element";
  if (part.outside != 0) return std::to_string(part.outside) + of_all + "are past the tolerance";
  if (part.max_error == 0) return {};

  const double scale = errors_of(field.all).scale;
  const auto& [share, element, is_general] = field.tolerance;
  if (share) {
    const double error = errors_of(part).rms_error;
    // Squares that overflow or underflow prove nothing.
    if (std::isinf(*share) || (std::isnormal(error) && error <= *share * scale)) return {};
    return "its RMS error is " + times_scale(error, scale) + ", and the tolerance is " +
           core::number_text(*share);
  }
  // One absolute tolerance cannot serve both a temperature and a tendency of 1e-8.
  const bool is_swamped =
      element && is_general && fields_.size() > 1 && scale != 0 && element->absolute > scale / 10;
  if (element && !is_swamped) return {};
  if (!field.is_whole && part.max_error <= rounding_share * scale) return {};
  return "its largest error is " + times_scale(part.max_error, scale) +
         (is_swamped
              ? ". The absolute tolerance of all fields is too wide for this one. Give it its own"
              : ", which is more than rounding. Give a tolerance to allow it");
}

bool Figures::has_passed() const {
  return counts.calls != 0 && counts.failures == 0 &&
         std::all_of(fields_.begin(), fields_.end(),
                     [&](const FieldFigures& field) { return fault_of(field, field.all).empty(); });
}

vb_errors errors_of(const core::Difference& sums) {
  const auto mean = [](double sum, std::int64_t count) {
    return sum / static_cast<double>(std::max<std::int64_t>(count, 1));
  };
  const core::Spread& signal = sums.signal;
  const bool varies = !is_constant(signal);
  const core::WorstElement& worst = sums.worst;
  vb_errors errors{sums.count,
                   sums.unwritten,
                   sums.outside,
                   sums.max_error,
                   std::sqrt(mean(sums.squared_error, sums.count)),
                   mean(sums.error_sum, sums.count),
                   std::sqrt(mean(sums.squared_value, sums.count)),
                   varies ? std::sqrt(mean(signal.squares, signal.count)) : signal.mean.magnitude(),
                   varies ? 1 - (sums.squared_error / signal.squares) : std::nan(""),
                   worst.value,
                   worst.expected,
                   worst.call,
                   worst.process,
                   worst.axes,
                   {}};
  std::copy(worst.index.begin(), worst.index.end(), errors.worst_index);
  return errors;
}

FieldFigures measure(const std::string& name, const core::Comparison& arrays,
                     const Settings& settings, std::int64_t call, std::int32_t process) {
  const auto& [actual, expected, before, was_marked] = arrays;
  const bool are_numbers = core::element_count(actual) == 1 && core::element_count(expected) == 1;
  if (!are_numbers && !core::same_shape(actual, expected)) {
    throw core::Refusal("expected shape " + core::tuple_text(expected.extents, expected.rank) +
                        ", got " + core::tuple_text(actual.extents, actual.rank) + ".");
  }
  const core::Buffer ours = core::snapshot_on_host(actual);
  const core::Buffer theirs = core::snapshot_on_host(expected);
  const core::Buffer start = before != nullptr ? core::snapshot_on_host(*before) : core::Buffer();
  const int axis = axis_in(expected, settings.axis);
  const core::MaskedTraps masked;
  FieldFigures field{name, core::precision_of(expected.dtype) == 0};
  field.levels =
      core::differences({ours.array, theirs.array, start ? &start.array : nullptr, was_marked},
                        settings.tolerance_for(name).element, axis);
  for (core::Difference& level : field.levels) {
    level.worst.call = call;
    level.worst.process = process;
    field.all.add(level);
  }
  if (axis == VB_ANY) field.levels.clear();
  return field;
}

}  // namespace viewbridge::emulator
