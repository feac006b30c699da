#include "emulator/figures/packing.hpp"

#include <cstdint>
#include <iomanip>
#include <locale>
#include <optional>
#include <sstream>
#include <type_traits>
#include <vector>

#include "array/errors.hpp"
#include "array/text.hpp"

namespace viewbridge::emulator {
namespace {

constexpr const char* packed_title = "viewbridge-figures";
constexpr int packed_version = 1;

class Packer {
 public:
  Packer() { out_.imbue(std::locale::classic()); }

  template <class... Values>
  void line(const Values&... values) {
    (put(values), ...);
    out_ << '\n';
  }
  template <class Item, class Visit>
  void list(std::vector<Item>& items, const Visit& visit) {
    line(items.size());
    for (Item& item : items) visit(item);
  }
  std::string text() const { return out_.str(); }

 private:
  void put(double number) { out_ << core::number_text(number, core::every_digit) << ' '; }
  void put(const std::string& text) { out_ << std::quoted(text) << ' '; }
  template <class Integer>
  void put(Integer number) {
    out_ << number << ' ';
  }

  std::ostringstream out_;
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view text) : in_(std::string(text)) {
    in_.imbue(std::locale::classic());
  }

  template <class... Values>
  void line(Values&... values) {
    (take(values), ...);
    require(static_cast<bool>(in_));
  }
  /// It grows with what is there, and not with what a damaged count claims.
  template <class Item, class Visit>
  void list(std::vector<Item>& items, const Visit& visit) {
    std::size_t count = 0;
    line(count);
    while (items.size() < count) visit(items.emplace_back());
  }
  bool has_more() { return !(in_ >> std::ws).eof(); }

  static void require(bool holds) {
    if (holds) return;
    throw core::Refusal(
        "expected the figures of a shadow or a guard, got text that is cut short, changed or "
        "something else. Save them again.");
  }

 private:
  void take(double& number) {
    std::string word;
    in_ >> word;
    const std::optional<double> found = core::number_from(word);
    require(found.has_value());
    number = found.value_or(0);
  }
  void take(std::string& text) { in_ >> std::quoted(text); }
  template <class Integer>
  void take(Integer& number) {
    in_ >> number;
  }

  std::istringstream in_;
};

// Each function below lists the members once, for both directions.

template <class Archive>
void visit_sums(Archive& archive, core::Difference& sums) {
  core::Spread& signal = sums.signal;
  core::WorstElement& worst = sums.worst;
  core::Axes& at = worst.index;
  archive.line(sums.count, sums.unwritten, sums.outside, sums.max_error, sums.error_sum,
               sums.squared_error, sums.squared_value, signal.count, signal.mean.real,
               signal.mean.imaginary, signal.squares, worst.value, worst.expected, worst.call,
               worst.process, worst.axes, at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]);
  Unpacker::require(worst.axes >= 0 && worst.axes <= VB_MAX_RANK);
}

template <class Archive>
void visit_field(Archive& archive, FieldFigures& field) {
  FieldTolerance& tolerance = field.tolerance;
  constexpr double none = -1;
  double share = tolerance.share.value_or(none);
  core::Tolerance element = tolerance.element.value_or(core::Tolerance{none, none});
  archive.line(field.name, field.is_whole, share, element.absolute, element.relative,
               tolerance.is_element_general);
  if (share != none) tolerance.share = share;
  if (element.absolute != none) tolerance.element = element;
  visit_sums(archive, field.all);
  archive.list(field.levels, [&](core::Difference& level) { visit_sums(archive, level); });
}

template <class Archive>
void visit_figures(Archive& archive, Figures& figures, std::vector<FieldFigures>& fields) {
  std::string title = packed_title;
  int version = packed_version;
  archive.line(title, version);
  Unpacker::require(title == packed_title);
  if (version != packed_version) {
    throw core::Refusal("expected figures of version 1, got version " + std::to_string(version) +
                        ". Upgrade viewbridge.");
  }
  Counts& counts = figures.counts;
  archive.line(figures.name, figures.kind, counts.calls, counts.failures, counts.rows,
               counts.failed_rows, counts.last_failure);
  archive.list(fields, [&](FieldFigures& field) { visit_field(archive, field); });
}

}  // namespace

std::string pack(Figures figures) {
  Packer packer;
  std::vector<FieldFigures> fields = figures.fields();
  visit_figures(packer, figures, fields);
  return packer.text();
}

Figures unpack(std::string_view text) {
  Unpacker unpacker(text);
  std::optional<Figures> total;
  do {
    Figures part;
    std::vector<FieldFigures> fields;
    visit_figures(unpacker, part, fields);
    for (const FieldFigures& field : fields) part.add(field);
    if (!total) {
      total = std::move(part);
    } else if (part.kind == total->kind && part.name == total->name) {
      total->add(part);
    } else {
      throw core::Refusal("expected the figures of one shadow or guard, got those of " +
                          quoted_list({total->name, part.name}) + ". Merge each by itself.");
    }
  } while (unpacker.has_more());
  return *total;
}

}  // namespace viewbridge::emulator
