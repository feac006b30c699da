#include "network/graph/evaluate.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <utility>

#include "network/graph/shapes.hpp"

namespace viewbridge::network {
namespace {

template <class Real, std::size_t... functions>
Real apply_to_reals(Function function, Real a, Real b, Real c, std::index_sequence<functions...>) {
  static constexpr std::array table{
      +[](Real x, Real y, Real z) { return math::apply<Function{functions}>(x, y, z); }...};
  return table[static_cast<int>(function)](a, b, c);
}

template <class Number>
class Evaluator {
 public:
  Evaluator(const Graph& graph, const Node& node, Bytes& result)
      : graph_(graph),
        node_(node),
        count_(count_of(node.shape)),
        result_(reinterpret_cast<Number*>(result.data())),
        at_(node.shape) {
    for (const Id id : node.operands) strides_.push_back(strides_of(graph.nodes[id].shape));
  }

  void run() {
    // clang-format off
    switch (node_.primitive) {
      case Primitive::arrange: return arrange();
      case Primitive::gather: return gather();
      case Primitive::lookup: return lookup();
      case Primitive::convert: return convert();
      case Primitive::map: return map();
      case Primitive::product: return product();
      default: return accumulate();
    }
    // clang-format on
  }

 private:
  const Node& operand(std::size_t position) const { return graph_.operand(node_, position); }

  const Number* current(std::size_t position) const {
    return operand(position).template values<Number>() + at_.offset(strides_[position]);
  }

  template <class Element>
  void fill(const Element& element) {
    for (Index position = 0; position < count_; ++position, at_.advance()) {
      result_[position] = element();
    }
  }

  Number apply(Number a, Number b, Number c) const {
    if constexpr (std::is_integral_v<Number>) {
      return math::apply_to_integers(node_.function, a, b, c);
    } else {
      return apply_to_reals(node_.function, a, b, c, std::make_index_sequence<function_count>());
    }
  }

  void arrange() {
    Indices strides;
    for (const Index axis : node_.indices) strides.push_back(axis < 0 ? 0 : strides_[0][axis]);
    strides_[0] = strides;
    fill([&] { return *current(0); });
  }

  void gather() {
    const JoinedAxis joined(graph_, node_);
    const Index outer = count_of(node_.shape, 0, node_.axis);
    const Index inner = count_of(node_.shape, node_.axis + 1, node_.rank());
    for (Index block = 0; block < outer; ++block) {
      for (const Index index : node_.indices) {
        const JoinedAxis::Slice slice = joined[index];
        const Node& source = operand(slice.operand);
        const Index first = (block * source.shape[node_.axis] + slice.index) * inner;
        result_ = std::copy_n(source.values<Number>() + first, inner, result_);
      }
    }
  }

  void lookup() {
    const Index extent = operand(0).shape[node_.axis];
    const Index stride = std::exchange(strides_[0][node_.axis], 0);
    fill([&] {
      const Index index = operand(1).template values<Index>()[at_.offset(strides_[1])];
      return current(0)[normalize_index(index, extent) * stride];
    });
  }

  void convert() {
    with_type(operand(0).type, [&](auto zero) {
      using From = decltype(zero);
      const From* from = operand(0).template values<From>();
      std::transform(from, from + count_, result_,
                     [](From value) { return math::convert<Number>(value); });
    });
  }

  void map() {
    const std::size_t last = node_.operands.size() - 1;
    fill([&] { return apply(*current(0), *current(last == 0 ? 0 : 1), *current(last)); });
  }

  void accumulate() {
    const bool keeps_all = node_.primitive == Primitive::scan;
    const Index extent = operand(0).shape[node_.axis];
    const Index stride = strides_[0][node_.axis];
    const Number* all = operand(0).template values<Number>();
    fill([&] {
      const Number* first = current(0);
      if (keeps_all) {
        return at_[node_.axis] == 0 ? *first : apply(result_[first - all - stride], *first, 0);
      }
      Number total = *first;
      for (Index k = 1; k < extent; ++k) total = apply(total, first[k * stride], 0);
      return total;
    });
  }

  void product() {
    if constexpr (!std::is_integral_v<Number>) {
      const Index depth = operand(0).shape.back();
      const Index left_step = std::exchange(strides_[0][node_.rank() - 1], 0);
      const Index right_step = std::exchange(strides_[1][node_.rank() - 2], 0);
      fill([&] {
        const Number* left = current(0);
        const Number* right = current(1);
        Number sum = *current(2);
        for (Index k = 0; k < depth; ++k) {
          sum = math::fma(left[k * left_step], right[k * right_step], sum);
        }
        return sum;
      });
    }
  }

  const Graph& graph_;
  const Node& node_;
  Index count_;
  Number* result_;
  Odometer at_;
  std::vector<Indices> strides_;
};

}  // namespace

std::shared_ptr<const Bytes> evaluate(const Graph& graph, const Node& node) {
  if (node.primitive == Primitive::reshape) return graph.operand(node, 0).data;
  auto result = std::make_shared<Bytes>(count_of(node.shape) * size_of(node.type));
  with_type(node.type, [&](auto zero) { Evaluator<decltype(zero)>(graph, node, *result).run(); });
  return result;
}

JoinedAxis::JoinedAxis(const Graph& graph, const Node& gather) {
  Index start = 0;
  for (const Id id : gather.operands) {
    starts_.push_back(start);
    start += graph.nodes[id].shape[gather.axis];
  }
}

JoinedAxis::Slice JoinedAxis::operator[](Index index) const {
  const auto start = std::upper_bound(starts_.begin(), starts_.end(), index) - 1;
  return {static_cast<std::size_t>(start - starts_.begin()), index - *start};
}

std::vector<JoinedPart> split_join(const Graph& graph, const Node& gather) {
  const JoinedAxis joined(graph, gather);
  std::vector<JoinedPart> parts(gather.operands.size());
  for (std::size_t target = 0; target < gather.indices.size(); ++target) {
    const auto [operand, source] = joined[gather.indices[target]];
    JoinedPart& part = parts[operand];
    part.operand = operand;
    part.sources.push_back(source);
    part.targets.push_back(static_cast<Index>(target));
  }
  const auto is_empty = [](const JoinedPart& part) { return part.sources.empty(); };
  parts.erase(std::remove_if(parts.begin(), parts.end(), is_empty), parts.end());
  return parts;
}

}  // namespace viewbridge::network
