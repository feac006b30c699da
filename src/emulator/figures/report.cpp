#include "emulator/figures/report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <locale>
#include <sstream>

#include "array/array.hpp"
#include "array/text.hpp"

namespace viewbridge::emulator {
namespace {

constexpr int cell_width = 12;

void write_titles(std::ostream& out, const std::string& last) {
  for (const char* title :
       {"max error", "rms error", "rms value", "scale", "bias", "R2", "outside"}) {
    out << std::setw(cell_width) << title;
  }
  out << "  " << last << '\n';
}

void write_errors(std::ostream& out, const FieldFigures& field, const core::Difference& sums,
                  const std::string& name) {
  const vb_errors errors = errors_of(sums);
  out << std::scientific << std::setprecision(3);
  for (const double number :
       {errors.max_error, errors.rms_error, errors.rms_value, errors.scale, errors.bias}) {
    out << std::setw(cell_width) << number;
  }
  out << std::setw(cell_width)
      << (std::isnan(errors.r_squared) ? "-" : core::number_text(errors.r_squared, 4))
      << std::setw(cell_width)
      << (field.tolerance.element || errors.outside != 0 ? std::to_string(errors.outside) : "-")
      << "  " << name << '\n';
}

void write_worst(std::ostream& out, const FieldFigures& field) {
  constexpr int digits = 9;
  const core::WorstElement& worst = field.all.worst;
  out << "The worst of " << field.name << " is " << core::number_text(worst.value, digits)
      << " for " << core::number_text(worst.expected, digits) << ", ";
  if (worst.axes != 0) out << "at " << core::tuple_text(worst.index.data(), worst.axes) << ' ';
  out << "in call " << worst.call << " of rank " << worst.process << ".\n";
}

}  // namespace

std::string share_text(std::int64_t part, std::int64_t whole, const char* unit) {
  const double share =
      static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
  return std::to_string(part) + " of " + std::to_string(whole) + ' ' + unit + " (" +
         core::number_text(100 * share, 3) + "%)";
}

std::string counts_text(const std::string& name, std::int32_t kind, const Counts& counts) {
  if (kind == VB_SHADOW) {
    return name + ": " + std::to_string(counts.calls) + " calls, " +
           std::to_string(counts.failures) + " failed";
  }
  const std::string rows =
      counts.rows != 0 ? share_text(counts.failed_rows, counts.rows, "rows") + ", in " : "";
  return name + ": the routine made " + rows + share_text(counts.failures, counts.calls, "calls");
}

std::string error_tables(const Figures& figures) {
  if (figures.fields().empty()) return {};
  std::ostringstream out;
  out.imbue(std::locale::classic());
  write_titles(out, "field");
  for (const FieldFigures& field : figures.fields())
    write_errors(out, field, field.all, field.name);
  for (const FieldFigures& field : figures.fields()) {
    if (field.all.max_error != 0) write_worst(out, field);
  }
  for (const FieldFigures& field : figures.fields()) {
    if (!field.levels.empty()) write_titles(out, "level of " + field.name);
    for (std::size_t level = 0; level < field.levels.size(); ++level)
      write_errors(out, field, field.levels[level], std::to_string(level));
  }
  return out.str();
}

std::string faults_text(const Figures& figures) {
  std::string text;
  for (const FieldFigures& field : figures.fields()) {
    const std::string fault = figures.fault_of(field, field.all);
    if (!fault.empty()) text += "FAILED: " + field.name + ": " + fault + ".\n";
  }
  return text;
}

std::string report_of(const Figures& figures) {
  const Counts& counts = figures.counts;
  std::string text = counts_text(figures.name, figures.kind, counts) + '\n';
  const bool is_shadow = figures.kind == VB_SHADOW;
  if (is_shadow) text += error_tables(figures) + faults_text(figures);
  if (counts.failures != 0) {
    text += is_shadow ? "FAILED: the last failure was: " : "The last cause was: ";
    text += std::string(core::trimmed(counts.last_failure)) + '\n';
  }
  if (is_shadow && figures.has_passed()) text += "passed: each field is within its tolerance\n";
  return text;
}

}  // namespace viewbridge::emulator
