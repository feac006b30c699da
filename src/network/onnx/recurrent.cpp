// RNN, GRU and LSTM, unrolled.
#include <algorithm>

#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

/// One direction of a layer. Its matrices are [inputs, gates * hidden].
struct Cell {
  Index hidden = 0;
  Value input_weights;
  Value state_weights;
  Value input_bias;
  Value state_bias;
  Value both_biases;
  Value peepholes;
  std::vector<std::string> activations;
  double clip = 0;

  Value gate(Value all, Index which, Index count = 1) const {
    return slice(all, -1, which * hidden, count * hidden);
  }

  Value activate(std::size_t which, Value x) const {
    if (clip > 0) {
      x = clamp(Function::maximum, x, number(x, -clip));
      x = clamp(Function::minimum, x, number(x, clip));
    }
    return unclipped(which, x);
  }

  Value unclipped(std::size_t which, Value x) const {
    if (activations[which] == "Relu") return rectify(x);
    return apply(activations[which] == "Tanh" ? Function::tanh : Function::sigmoid, x);
  }

  Value all_gates(Value x, Value state) const {
    return product(state, state_weights, product(x, input_weights, both_biases));
  }
};

/// A state is the hidden values, and for an LSTM the cell's.
class SimpleStep {
 public:
  static constexpr Index gates = 1;
  static constexpr std::size_t states = 1;
  static std::vector<std::string> activations() { return {"Tanh"}; }

  SimpleStep(const Call& /*call*/, const Cell& cell) : cell_(cell) {}

  Values operator()(Value x, const Values& state) const {
    return {cell_.activate(0, cell_.all_gates(x, state[0]))};
  }

 private:
  const Cell& cell_;
};

class GruStep {
 public:
  static constexpr Index gates = 3;
  static constexpr std::size_t states = 1;
  static std::vector<std::string> activations() { return {"Sigmoid", "Tanh"}; }

  GruStep(const Call& call, const Cell& cell)
      : cell_(cell),
        resets_last_(call.flag("linear_before_reset")),
        gate_weights_(cell.gate(cell.state_weights, 0, 2)),
        candidate_weights_(cell.gate(cell.state_weights, 2)),
        candidate_bias_(cell.gate(cell.state_bias, 2)),
        bias_(
            resets_last_
                ? concatenate({cell.gate(cell.both_biases, 0, 2), cell.gate(cell.input_bias, 2)}, 0)
                : cell.both_biases) {}

  Values operator()(Value x, const Values& state) const {
    const Value from_input = product(x, cell_.input_weights, bias_);
    const Value both =
        cell_.activate(0, product(state[0], gate_weights_, cell_.gate(from_input, 0, 2)));
    const Value update = cell_.gate(both, 0);
    const Value reset = cell_.gate(both, 1);
    const Value direct = cell_.gate(from_input, 2);
    const Value candidate = cell_.activate(
        1, resets_last_ ? reset * product(state[0], candidate_weights_, candidate_bias_) + direct
                        : product(reset * state[0], candidate_weights_, direct));
    const Value fresh = (1 - update) * candidate;
    return {fresh + update * state[0]};
  }

 private:
  const Cell& cell_;
  bool resets_last_;
  Value gate_weights_;
  Value candidate_weights_;
  Value candidate_bias_;
  Value bias_;
};

class LstmStep {
 public:
  static constexpr Index gates = 4;
  static constexpr std::size_t states = 2;
  static std::vector<std::string> activations() { return {"Sigmoid", "Tanh", "Tanh"}; }

  LstmStep(const Call& /*call*/, const Cell& cell) : cell_(cell) {}

  Values operator()(Value x, const Values& state) const {
    const Value all = cell_.all_gates(x, state[0]);
    const auto opening = [&](Index which, Value memory) {
      const Value sum = cell_.gate(all, which);
      return cell_.activate(
          0, cell_.peepholes ? sum + cell_.gate(cell_.peepholes, which) * memory : sum);
    };
    const Value kept = opening(2, state[1]) * state[1];
    const Value candidate = cell_.activate(1, cell_.gate(all, 3));
    const Value memory = kept + opening(0, state[1]) * candidate;
    const Value shown = cell_.unclipped(2, memory);
    return {opening(1, memory) * shown, memory};
  }

 private:
  const Cell& cell_;
};

Cell cell_of(const Call& call, Index direction, Index gates, std::vector<std::string> activations) {
  Cell cell;
  cell.hidden = call[2].extent(2);
  const Index width = gates * cell.hidden;
  require(call[1].extent(1) == width && call[2].extent(1) == width &&
              call.integer("hidden_size", cell.hidden) == cell.hidden,
          "expected weights for each gate and each hidden unit.");
  cell.input_weights = transpose(pick(call[1], 0, direction), {1, 0});
  cell.state_weights = transpose(pick(call[2], 0, direction), {1, 0});
  const Value biases = call.optional(3) ? reshape(pick(call[3], 0, direction), {2 * width})
                                        : filled(call[0], {2 * width}, 0);
  cell.input_bias = cell.gate(biases, 0, gates);
  cell.state_bias = cell.gate(biases, gates, gates);
  cell.both_biases = cell.input_bias + cell.state_bias;
  if (call.optional(7)) cell.peepholes = pick(call[7], 0, direction);
  cell.clip = call.real("clip", 0);
  if (const Attribute* given = call.find("activations")) {
    const std::size_t first = direction * activations.size();
    require(given->texts.size() >= first + activations.size(), "expected more activations.");
    std::copy_n(given->texts.begin() + Index(first), activations.size(), activations.begin());
  }
  cell.activations = std::move(activations);
  return cell;
}

/// As a column, or nothing where every sequence has all the steps.
Value lengths_of(const Call& call, Index rows, Index steps) {
  const Value lengths = call.optional(4);
  if (!lengths) return {};
  require(lengths.shape() == Shape{rows}, "expected a length for each sequence.");
  if (lengths.is_constant() && known_integers(lengths) == Indices(rows, steps)) return {};
  return unsqueeze(convert(lengths, call[0].type()), 1);
}

template <class Step>
Results recur(const Call& call) {
  require(call[0].rank() == 3, "expected steps, rows and features.");
  const int time = call.flag("layout") ? 1 : 0;
  const Index steps = call[0].extent(time);
  const Index rows = call[0].extent(1 - time);
  const std::string course = call.text("direction", "forward");
  const Index directions = course == "bidirectional" ? 2 : 1;
  require(steps > 0 && call[1].extent(0) == directions,
          "expected a step, and weights for each direction.");
  const Value lengths = lengths_of(call, rows, steps);

  std::vector<Values> results(1 + Step::states);  // each has a part for each direction
  for (Index direction = 0; direction < directions; ++direction) {
    const Cell cell = cell_of(call, direction, Step::gates, Step::activations());
    const Step advance(call, cell);
    Values state;
    for (std::size_t which = 0; which < Step::states; ++which) {
      // Exporters write a first state for the rows of their example, which is often one.
      const Value given = call.optional(5 + which);
      state.push_back(broadcast_to(given ? pick(given, time, direction) : number(call[0], 0),
                                   {rows, cell.hidden}));
    }
    const bool is_reversed = direction == 1 || course == "reverse";
    Values history;
    for (Index count = 0; count < steps; ++count) {
      const Index step = is_reversed ? steps - 1 - count : count;
      Values next = advance(pick(call[0], time, step), state);
      history.push_back(next[0]);
      if (lengths) {
        const Value is_within = apply(Function::less, number(lengths, double(step)), lengths);
        history.back() = select(is_within, next[0], number(lengths, 0));
        for (std::size_t which = 0; which < Step::states; ++which) {
          next[which] = select(is_within, next[which], state[which]);
        }
      }
      state = next;
    }
    if (is_reversed) std::reverse(history.begin(), history.end());
    results[0].push_back(stack(history, time));
    for (std::size_t which = 0; which < Step::states; ++which)
      results[1 + which].push_back(state[which]);
  }
  Values outputs;
  for (const Values& parts : results)
    outputs.push_back(stack(parts, outputs.empty() ? time + 1 : time));
  return outputs;
}

}  // namespace

#define VIEWBRIDGE_RECURRENT                                                                \
  "activations=Sigmoid|Tanh|Relu clip direction=forward|reverse|bidirectional hidden_size " \
  "layout=0|1"

Operators recurrent_operators() {
  return {
      {"GRU", VIEWBRIDGE_RECURRENT " linear_before_reset", recur<GruStep>},
      {"LSTM", VIEWBRIDGE_RECURRENT " input_forget=0", recur<LstmStep>},
      {"RNN", VIEWBRIDGE_RECURRENT, recur<SimpleStep>},
  };
}

}  // namespace viewbridge::network::onnx
