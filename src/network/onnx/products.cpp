// Gemm, MatMul and Einsum.
#include <algorithm>
#include <cctype>

#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

Results gemm(const Call& call) {
  require(call[0].rank() == 2 && call[1].rank() == 2, "expected two matrices.");
  const Value left = call.flag("transA") ? transpose(call[0], {1, 0}) : call[0];
  const Value right = call.flag("transB") ? transpose(call[1], {1, 0}) : call[1];
  const double alpha = call.real("alpha", 1);
  const double beta = call.real("beta", 1);
  Value bias = beta == 0 ? Value() : call.optional(2);
  if (bias && beta != 1) bias = bias * beta;
  if (bias) bias = with_rank(bias, 2);
  if (bias && alpha == 1 && left.type() != Type::int64) return product(left, right, bias);
  const Value sum = alpha == 1 ? matmul(left, right) : matmul(left, right) * alpha;
  return bias ? sum + bias : sum;
}

Results numpy_matmul(const Call& call) {
  const Value left = call[0].rank() == 1 ? unsqueeze(call[0], 0) : call[0];
  Value result = matmul(left, call[1].rank() == 1 ? unsqueeze(call[1], 1) : call[1]);
  if (call[0].rank() == 1) result = squeeze(result, -2);
  return call[1].rank() == 1 ? squeeze(result, -1) : result;
}

/// A value with a letter for each axis. The axes of an ellipsis have the codes 1, 2 and so on,
/// counted from the last.
struct Term {
  Value value;
  std::string labels;
};

bool has(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

std::string spell_out(std::string labels, Index ellipsis_rank) {
  const std::size_t dots = labels.find("...");
  if (dots != std::string::npos) labels.erase(dots, 3);
  require(std::all_of(labels.begin(), labels.end(),
                      [](unsigned char c) { return c < 128 && std::isalpha(c); }),
          "expected letters and at most one ellipsis in each term of the equation.");
  for (Index code = 1; dots != std::string::npos && code <= ellipsis_rank; ++code) {
    labels.insert(dots, 1, static_cast<char>(code));
  }
  return labels;
}

Term take_diagonals(Term term) {
  for (int axis = term.value.rank() - 1; axis > 0; --axis) {
    const auto first = static_cast<int>(term.labels.find(term.labels[axis]));
    if (first == axis) continue;
    const Index extent = term.value.extent(axis);
    require(term.value.extent(first) == extent, "expected one extent for each letter.");
    const Value square = merge_axes(move_axis(term.value, axis, first + 1), first, first + 2);
    term.value = slice(square, first, 0, extent, extent + 1);
    term.labels.erase(axis, 1);
  }
  return term;
}

Term sum_all_but(Term term, const std::string& kept) {
  for (int axis = term.value.rank() - 1; axis >= 0; --axis) {
    if (has(kept, term.labels[axis])) continue;
    term.value = squeeze(reduce_axes(Function::add, term.value, {axis}), axis);
    term.labels.erase(axis, 1);
  }
  return term;
}

Value in_order(const Term& term, const std::string& labels) {
  Indices axes;
  for (const char label : labels) axes.push_back(static_cast<Index>(term.labels.find(label)));
  return transpose(term.value, axes);
}

/// Sums over the labels that the two share, unless they are `kept`.
Term contract(Term a, Term b, const std::string& kept) {
  a = sum_all_but(a, kept + b.labels);
  b = sum_all_but(b, kept + a.labels);
  std::string batch;
  std::string summed;
  std::string only_a;
  std::string only_b;
  for (const char label : a.labels) {
    (!has(b.labels, label) ? only_a : has(kept, label) ? batch : summed) += label;
  }
  for (const char label : b.labels) {
    if (!has(a.labels, label)) only_b += label;
  }
  const auto first = static_cast<int>(batch.size());
  const auto as_matrices = [&](Value x, const std::string& rows) {
    const int middle = first + static_cast<int>(rows.size());
    return merge_axes(merge_axes(x, middle, x.rank()), first, middle);
  };
  const Value left = in_order(a, batch + only_a + summed);
  const Value right = in_order(b, batch + summed + only_b);
  const Value left_matrices = as_matrices(left, only_a);
  const Value result = matmul(left_matrices, as_matrices(right, summed));
  Shape extents;
  for (const char label : only_a) extents.push_back(a.value.extent(Index(a.labels.find(label))));
  for (const char label : only_b) extents.push_back(b.value.extent(Index(b.labels.find(label))));
  return {reshape_axes(result, first, first + 2, extents), batch + only_a + only_b};
}

Results einsum(const Call& call) {
  std::string equation = call.text("equation", "");
  require(equation.size() <= 1000, "expected an equation of at most 1000 characters.");
  equation.erase(std::remove(equation.begin(), equation.end(), ' '), equation.end());
  const std::size_t arrow = equation.find("->");
  std::string rest = equation.substr(0, arrow) + ",";
  std::vector<Term> terms;
  std::string all_labels;
  Index ellipsis_rank = 0;
  for (const Value operand : call.all()) {
    require(has(rest, ','), "expected a term of the equation for each input.");
    const std::string written = rest.substr(0, rest.find(','));
    rest.erase(0, written.size() + 1);
    const Index hidden = operand.rank() - static_cast<Index>(spell_out(written, 0).size());
    const std::string labels = spell_out(written, hidden);
    require(Index(labels.size()) == operand.rank(), "expected a letter for each axis.");
    ellipsis_rank = std::max(ellipsis_rank, hidden);
    all_labels += labels;
    terms.push_back(take_diagonals({operand, labels}));
  }
  require(rest.empty(), "expected an input for each term of the equation.");

  std::string implied = "...";
  for (char label = 'A'; label <= 'z'; ++label) {
    if (std::count(all_labels.begin(), all_labels.end(), label) == 1) implied += label;
  }
  const std::string output =
      spell_out(arrow == std::string::npos ? implied : equation.substr(arrow + 2), ellipsis_rank);
  Term result = terms[0];
  for (std::size_t next = 1; next < terms.size(); ++next) {
    std::string kept = output;
    for (std::size_t later = next + 1; later < terms.size(); ++later) kept += terms[later].labels;
    result = contract(result, terms[next], kept);
  }
  return in_order(sum_all_but(result, output), output);
}

}  // namespace

Operators product_operators() {
  return {
      {"Einsum", "equation", einsum},
      {"Gemm", "alpha beta transA transB", gemm},
      {"MatMul", "", numpy_matmul},
  };
}

}  // namespace viewbridge::network::onnx
