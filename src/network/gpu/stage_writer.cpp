#include "network/gpu/stage_writer.hpp"

#include <algorithm>
#include <utility>

#include "network/gpu/text.hpp"

namespace viewbridge::network::gpu {
namespace {

using std::string;

const char* name_of(Type type) {
  return type == Type::float32 ? "float" : type == Type::float64 ? "double" : "Integer";
}

/// The digit of `index` that has `after` numbers for each of its values, and `count` in all.
string digit_text(const string& index, Index extent, Index after, Index count) {
  return text(index, after == 1 ? "" : text(" / ", after, "u"),
              extent * after == count ? "" : text(" % ", extent, "u"));
}

class StageWriter {
 public:
  StageWriter(const Stages& stages, const Schedule& schedule, const std::vector<Form>& forms,
              std::size_t which, Constants& constants)
      : stages_(stages),
        schedule_(schedule),
        forms_(forms),
        stage_(stages.stages[which]),
        turn_(schedule.turns[which]),
        root_(stages.root_of(stage_)),
        constants_(constants) {}

  StageText run() {
    string body = stage_.layer != nothing ? layer() : loop();
    return {std::move(body), std::move(parameters_)};
  }

 private:
  string loop() {
    const Tile& tile = schedule_.tile;
    const bool has_field = stage_.field != nothing;
    const bool is_by_row = !has_field || forms_[stage_.field].is_by_row;
    // A thread with several rows leaves gaps in a field, unless long runs of elements fill them.
    lanes_ = has_field && (is_by_row || root_.count < 16) ? 1 : lanes_of(root_, tile);
    const Index rounds = divide_up(root_.count * tile.rows / lanes_, tile.threads * turn_.parts);
    const bool has_terms = root_.depth > 1 || root_.action == Action::scan;
    const bool is_load = has_field && root_.action != Action::store;
    const Index most = has_terms ? 1 : (is_load ? 384 : 256) / (stage_.instructions * lanes_);
    const Index turns = divide_up(rounds, std::clamp<Index>(most, 1, lanes_ == 1 ? 8 : 4));
    const bool is_straight = is_load && turns == 1 && !tile.is_split;
    const string compute = lambda("unsigned e, int row", [&] { return value_of(root_, "e"); });
    const string write = root_.action == Action::scan ? "" : write_to_target("");
    return text("  for_each<", root_.count, ", ", lanes_, ", ", is_by_row, ", ",
                divide_up(rounds, turns), ", ", is_straight, ">(block, ", compute,
                ", [&](unsigned e, int row, auto value) { ", write, " });\n");
  }

  string layer() {
    const Step& step = stages_.steps[stage_.layer];
    const Access& left = step.operands[0];
    const Patch& patch = turn_.patch;
    lanes_ = schedule_.tile.lanes();
    const Index first_chunk = constants_.add_chunks(step, patch);
    const string head = text("  Layer<", name_of(left.type), ", ", step.count / step.width, ", ",
                             step.width, ", ", step.depth, ", ", patch.packs, ", ", patch.columns,
                             ", ", patch.down, ", ", patch.across, ", ", patch.chunk_depth, ", ",
                             patch.unrolled, ">::run<", turn_.overwrites_left, ">(block, feed, ");
    const string chunk = schedule_.tile.is_split ? parameter(first_chunk) : "0";
    const string rows = lambda("unsigned i", [&] {
      const string home = home_of(left);
      return text(home, ".from(", offset(left.map, "i"), ")");
    });
    const string along = lambda("unsigned first, unsigned k", [&] {
      if (!left.along.repeats_after(patch.unrolled)) return offset(left.along, "(first + k)");
      const string first = offset(left.along, "first");
      return text(first, " + ", offset(left.along, "k"));
    });
    const string element = text("(i / ", step.inner, "u * ", step.width, "u + n) * ", step.inner,
                                "u + i % ", step.inner, "u");
    const string start = lambda("unsigned i, unsigned n, int row",
                                [&] { return read(step.operands[2], define(element)); });
    const string finish = lambda("unsigned i, unsigned n, int row, auto sum", [&] {
      lines_ += text("    const unsigned e = ", element, ";\n");
      const string value = value_of(root_, "e");
      lines_ += text("    const auto value = ", value, ";\n");
      return write_to_target("");
    });
    return text(head, chunk, ", ", rows, ", ", along, ", ", start, ", ", finish, ");\n");
  }

  /// `result` adds the lambda's lines, and gives what it returns.
  template <class Result>
  string lambda(const char* parameters, const Result& result) {
    string outer = std::exchange(lines_, {});
    reads_.clear();
    const string returned = result();
    reads_.clear();
    return text("[&](", parameters, ") {\n", std::exchange(lines_, std::move(outer)), "    return ",
                returned, ";\n  }");
  }

  string define(const string& expression) {
    string name = text("v", names_++);
    lines_ += text("    const auto ", name, " = ", expression, ";\n");
    return name;
  }

  string parameter(Index value) {
    parameters_.push_back(static_cast<std::uint32_t>(value));
    return text("p[", parameters_.size() - 1, "]");
  }

  /// Without the base.
  string offset(const IndexMap& map, const string& index) {
    Index count = 1;
    for (const Digit& digit : map.digits) count *= digit.extent;
    string sum;
    Index after = count;
    for (const Digit& digit : map.digits) {
      after /= digit.extent;
      const string value = digit_text(index, digit.extent, after, count);
      if (!digit.table.empty()) {
        const string table = parameter(constants_.place_of(digit.table) / 4);
        sum += text(" + block.constant<unsigned>(", table, ")[", value, "]");
      } else if (digit.stride != 0) {
        sum += text(" + ", value, " * ", static_cast<std::uint32_t>(digit.stride), "u");
      }
    }
    return sum.empty() ? "0u" : sum.substr(3);
  }

  /// `term` is empty for an access that has none.
  string offset(const Access& access, const string& index, const string& term) {
    const string first = offset(access.map, index);
    return term.empty() ? first : text(first, " + ", offset(access.along, term));
  }

  string field_offset(int position, const string& index) const {
    const Shape& shape = stages_.fields[position];
    const Index count = count_of(shape);
    string sum = "0";
    Index after = count;
    int axis = 0;
    for (const Index extent : shape) {
      after /= extent;
      if (extent == 1) continue;
      sum += text(" + ", digit_text(index, extent, after, count), " * fields.f", position,
                  ".strides[", ++axis, "]");
    }
    return sum;
  }

  /// With the base.
  string home_of(const Access& access) {
    const Index base = access.map.base * size_of(access.type);
    const auto at = [&](const char* memory, Index bytes) {
      return text("block.", memory, "<", name_of(access.type), ">(", parameter(bytes / 4), ")");
    };
    if (access.constant != nullptr) {
      return at("constant", constants_.place_of(*access.constant) + base);
    }
    const Home& home = schedule_.homes[access.buffer];
    return home.is_shared ? at("in_shared", home.first + base * schedule_.tile.shared_pitch())
                          : at("in_scratch", home.first + base * schedule_.tile.rows);
  }

  string write_to_target(const string& term) {
    if (root_.action == Action::store) {
      return text("store<", root_.position, ">(block, fields.f", root_.position, ", ",
                  field_offset(root_.position, "e"), ", row, value);");
    }
    const string home = home_of(root_.target);
    return text(home, ".write(", offset(root_.target, "e", term), ", row, value);");
  }

  string literal(Type type, std::uint64_t bits) const {
    return text("repeat<", lanes_, ">(math::bit_cast<", name_of(type), ">(", bits,
                size_of(type) == 4 ? "u" : "ull", "))");
  }

  string read(const Access& access, const string& index, const string& term = "") {
    if (const std::optional<std::uint64_t> bits = bits_of_only_value(access)) {
      return literal(access.type, *bits);
    }
    if (access.buffer == nothing || stages_.inlined[access.buffer] == nothing) {
      string& known =
          reads_[{access.buffer, access.constant, access.map, access.along, index + term}];
      if (!known.empty()) return known;
      const string home = home_of(access);
      known = define(text(home, ".read<", lanes_, ">(", offset(access, index, term), ", row)"));
      return known;
    }
    // All its readers want the same element.
    string& known = inlined_[access.buffer];
    if (!known.empty()) return known;
    string element = index;
    if (!term.empty() || !access.map.is_identity(stages_.buffers[access.buffer].count)) {
      const string base = parameter(access.map.base);
      element = define(text(base, " + ", offset(access, index, term)));
    }
    return known = define(value_of(stages_.steps[stages_.inlined[access.buffer]], element));
  }

  string value_of(const Step& step, const string& index) {
    const char* type = name_of(step.target.type);
    // clang-format off
    switch (step.action) {
      case Action::load:
        return text("load<", type, ", ", lanes_, ", ", step.position, ">(block, fields.f",
                    step.position, ", ", field_offset(step.position, index), ", row)");
      case Action::convert: return text("convert<", type, ">(", read(step.operands[0], index), ")");
      case Action::map: return map(step, index);
      case Action::lookup: return lookup(step);
      case Action::reduce:
      case Action::scan: return accumulation(step);
      case Action::product: return product(step);
      case Action::layer: return "sum";
      default: return read(step.operands[0], index);
    }
    // clang-format on
  }

  string map(const Step& step, const string& index) {
    if (step.function == Function::maximum && step.target.type == Type::float32 &&
        bits_of_only_value(step.operands[1]) == 0U) {
      return text("rectify(", read(step.operands[0], index), ")");
    }
    std::vector<string> values;
    for (const Access& operand : step.operands) values.push_back(read(operand, index));
    const std::optional<std::uint64_t> inverse = bits_of_exact_inverse(step);
    if (inverse) values[1] = literal(step.target.type, *inverse);
    const Function function = inverse ? Function::multiply : step.function;
    while (values.size() < 3) values.push_back(values.back());
    return text("apply<", static_cast<int>(function), ">(", values[0], ", ", values[1], ", ",
                values[2], ")");
  }

  string terms_of(const Access& access) {
    return lambda("unsigned k", [&] { return read(access, "e", "k"); });
  }

  string lookup(const Step& step) {
    const string indices = read(step.operands[1], "e");
    const string entry = lambda("unsigned k, int lane", [&] {
      const string home = home_of(step.operands[0]);
      return text(home, ".read<1>(", offset(step.operands[0], "e", "k"), ", row + lane)");
    });
    return text("look_up<", step.depth, ">(block, ", indices, ", ", entry, ")");
  }

  string accumulation(const Step& step) {
    const string terms = terms_of(step.operands[0]);
    const string keep = step.action == Action::scan ? write_to_target("k") : "";
    return text("accumulate<", static_cast<int>(step.function), ", ", step.depth, ">(", terms,
                ", [&](unsigned k, auto value) { ", keep, " })");
  }

  string product(const Step& step) {
    const string start = read(step.operands[2], "e");
    const string left = terms_of(step.operands[0]);
    const string right = terms_of(step.operands[1]);
    return text("add_products<", step.depth, ">(", start, ", ", left, ", ", right, ")");
  }

  const Stages& stages_;
  const Schedule& schedule_;
  const std::vector<Form>& forms_;
  const Stage& stage_;
  const Turn& turn_;
  const Step& root_;
  Constants& constants_;
  Index lanes_ = 1;
  int names_ = 0;
  string lines_;
  std::map<int, string> inlined_;
  /// In the lambda that is being written.
  std::map<std::tuple<int, const Bytes*, IndexMap, IndexMap, string>, string> reads_;
  std::vector<std::uint32_t> parameters_;
};

}  // namespace

StageText write_stage(const Stages& stages, const Schedule& schedule,
                      const std::vector<Form>& forms, std::size_t which, Constants& constants) {
  return StageWriter(stages, schedule, forms, which, constants).run();
}

}  // namespace viewbridge::network::gpu
