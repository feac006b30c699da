// Prints steps. A graph has its loops unrolled, so this rolls up whatever differs only in offsets:
// the header of a recurrent network then has one step of it, and compiles as quickly.
#include <algorithm>
#include <set>

#include "network/header/routine.hpp"

namespace viewbridge::network::header {
namespace {

constexpr std::size_t longest_period = 256;
constexpr std::size_t fewest_rolled = 24;

struct Line {
  /// With a # for each number.
  std::string text;
  Indices numbers;
};

struct Repetition {
  std::size_t period;
  std::size_t turns;
};

/// Puts `parts` in place of each `mark` in turn.
std::string filled_in(const std::string& text, char mark, const std::vector<std::string>& parts) {
  std::string result;
  auto next = parts.begin();
  for (const char letter : text) result += letter == mark ? *next++ : std::string(1, letter);
  return result;
}

class Listing {
 public:
  Listing(const Routine& routine, Weights& weights) : weights_(weights) {
    std::map<std::string, std::size_t> kinds;
    for (const Step& step : routine.steps) {
      lines_.push_back(line_of(step));
      kinds_.push_back(kinds.emplace(lines_.back().text, kinds.size()).first->second);
    }
    print(0, routine.first_repeated);
    if (routine.first_repeated == lines_.size()) return;
    open_loop("column", routine.columns);
    print(routine.first_repeated, lines_.size());
    close_loop();
  }

  std::string text() const {
    std::string text;
    for (const std::string& declaration : declarations_) text += "      " + declaration + "\n";
    return text + body_;
  }

 private:
  std::string base_of(const Operand& operand) {
    static constexpr std::array letters{"f", "d", "n"};
    static constexpr std::array types{"float", "double", "Integer"};
    static constexpr std::array members{"floats", "doubles", "integers"};
    const auto type = static_cast<int>(operand.type);
    if (operand.buffer == in_weights)
      return weights_named(std::string("w") + letters[type], types[type]);
    declarations_.insert(std::string("auto* const ") + letters[type] + " = memory." +
                         members[type] + ";");
    return letters[type];
  }

  std::string weights_named(const std::string& name, const std::string& type) {
    declarations_.insert("auto* const " + name + " = row.template weights_as<" + type + ">();");
    return name;
  }

  std::string tables() { return weights_named("tables", "int"); }

  Line line_of(const Step& step) {
    Line line;
    std::vector<std::string> operands;
    for (const Operand& operand : step.operands) {
      std::string text = base_of(operand) + " + #";
      line.numbers.push_back(operand.offset);
      if (operand.pattern == "picked") {
        text += ", " + tables() + " + #";
        line.numbers.push_back(operand.table);
      }
      operands.push_back(operand.pattern.empty() ? text : operand.pattern + "(" + text + ")");
    }
    line.text = filled_in(step.call, '@', operands);
    return line;
  }

  /// The one from `first` that covers the most lines.
  Repetition find_repetition(std::size_t first, std::size_t end) const {
    Repetition best{1, 1};
    for (std::size_t period = 1; period <= longest_period && first + 3 * period <= end; ++period) {
      std::size_t length = period;
      while (first + length < end && kinds_[first + length] == kinds_[first + length - period]) {
        ++length;
      }
      const std::size_t turns = length / period;
      if (turns >= 3 && period * turns >= std::max(fewest_rolled, best.period * best.turns + 1)) {
        best = {period, turns};
      }
    }
    return best;
  }

  void print(std::size_t first, std::size_t end) {
    while (first < end) {
      const Repetition repetition = find_repetition(first, end);
      if (repetition.turns > 1) open_loop("turn", static_cast<Index>(repetition.turns));
      for (std::size_t at = first; at < first + repetition.period; ++at) {
        std::vector<std::string> numbers;
        for (std::size_t which = 0; which < lines_[at].numbers.size(); ++which) {
          Offsets values;
          for (std::size_t turn = 0; turn < repetition.turns; ++turn) {
            const Line& line = lines_[at + turn * repetition.period];
            values.push_back(static_cast<std::int32_t>(line.numbers[which]));
          }
          numbers.push_back(formula_for(values));
        }
        body_ += indent_ + filled_in(lines_[at].text, '#', numbers) + "\n";
      }
      if (repetition.turns > 1) close_loop();
      first += repetition.period * repetition.turns;
    }
  }

  /// What gives `values[turn]`.
  std::string formula_for(const Offsets& values) {
    const std::optional<Indices> strides = find_strides(values);
    if (!strides || strides->size() > 1) {
      return tables() + "[" + std::to_string(weights_.add_table(values)) + " + turn]";
    }
    const Index step = values.size() == 1 ? 0 : strides->front();
    if (step == 0) return std::to_string(values[0]);
    return "(" + std::to_string(values[0]) + (step < 0 ? " - " : " + ") +
           std::to_string(std::abs(step)) + " * turn)";
  }

  void open_loop(const std::string& name, Index count) {
    body_ += indent_ + "VIEWBRIDGE_UNROLL_BY(1)\n" + indent_ + "for (int " + name + " = 0; " +
             name + " < " + std::to_string(count) + "; ++" + name + ") {\n";
    indent_ += "  ";
  }

  void close_loop() {
    indent_.resize(indent_.size() - 2);
    body_ += indent_ + "}\n";
  }

  Weights& weights_;
  std::vector<Line> lines_;
  std::vector<std::size_t> kinds_;  // equal where the lines' texts are
  std::set<std::string> declarations_;
  std::string indent_ = "      ";
  std::string body_;
};

}  // namespace

std::string listing_of(const Routine& routine, Weights& weights) {
  return Listing(routine, weights).text();
}

std::string joined(const Indices& numbers) {
  std::string text;
  for (const Index number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return text;
}

}  // namespace viewbridge::network::header
