// Turns a graph into steps. Primitives that only move elements become other offsets.
#include <algorithm>
#include <array>
#include <utility>

#include "network/graph/evaluate.hpp"
#include "network/header/routine.hpp"

namespace viewbridge::network::header {
namespace {

constexpr Index most_offsets = Index{1} << 27;

std::string name_of(Function function) {
  // clang-format off
  static constexpr std::array names{
      "sqrt", "exp", "expm1", "log", "log1p", "tanh", "sigmoid", "erf", "sin", "cos", "floor",
      "round", "negate", "abs", "wrap_to_int32", "add", "subtract", "multiply", "divide",
      "remainder", "pow", "maximum", "minimum", "less", "less_or_equal", "equal", "select"};
  // clang-format on
  static_assert(names.size() == function_count);
  return std::string("Function::") + names[static_cast<int>(function)];
}

/// Where each element of a value lies, in row-major order.
struct Place {
  Type type = Type::float32;
  int buffer = in_weights;
  Offsets offsets{};

  Index count() const { return static_cast<Index>(offsets.size()); }
  Place in_order(const Offsets& order) const { return {type, buffer, taken(offsets, order)}; }
};

class Translator {
 public:
  Translator(const Graph& graph, Weights& weights)
      : graph_(graph), weights_(weights), places_(graph.nodes.size()) {}

  Routine run(int input_count, int output_count) {
    std::vector<bool> is_tangent(graph_.nodes.size());
    for (Id id = input_count; id < static_cast<Id>(graph_.nodes.size()); ++id) {
      const std::vector<Id>& operands = graph_.nodes[id].operands;
      is_tangent[id] =
          id < graph_.input_count ||
          std::any_of(operands.begin(), operands.end(), [&](Id of) { return is_tangent[of]; });
    }
    for (Id id = 0; id < input_count; ++id) {
      places_[id] = fill(graph_.nodes[id], "read", "@, input_" + std::to_string(id + 1));
    }
    compute_nodes(is_tangent, false);
    for (int which = 0; which < output_count; ++which) {
      write(graph_.outputs[which], "output_" + std::to_string(which + 1) + ", @");
    }
    routine_.first_repeated = routine_.steps.size();

    for (Id id = input_count; id < graph_.input_count; ++id) {
      const std::string before = id == input_count ? "" : " - " + std::to_string(routine_.columns);
      places_[id] = fill(graph_.nodes[id], "unit_vector", "@, column" + before);
      routine_.columns += places_[id].count();
    }
    compute_nodes(is_tangent, true);
    Index first = 0;
    for (std::size_t which = output_count; which < graph_.outputs.size(); ++which) {
      const Id id = graph_.outputs[which];
      const std::string before = first == 0 ? "" : std::to_string(first) + " + ";
      write(id, "jacobian, @, " + before + "column, " + std::to_string(routine_.columns));
      first += count_of(graph_.nodes[id].shape) * routine_.columns;
    }
    require(first <= most_offsets, "expected at most 2^27 derivatives in a row, got more.");
    return std::move(routine_);
  }

 private:
  void compute_nodes(const std::vector<bool>& is_tangent, bool wanted) {
    for (std::size_t id = graph_.input_count; id < graph_.nodes.size(); ++id) {
      const Node& node = graph_.nodes[id];
      if (node.is_constant() || is_tangent[id] != wanted) continue;
      charge(count_of(node.shape));
      places_[id] = compute(node);
    }
  }

  Place compute(const Node& node) {
    // clang-format off
    switch (node.primitive) {
      case Primitive::reshape: return place_of(node.operands[0]);
      case Primitive::arrange: return arrange(node);
      case Primitive::gather: return gather(node);
      case Primitive::lookup: return lookup(node);
      case Primitive::convert: return copy_of(place_of(node.operands[0]), node.type);
      case Primitive::map: return map(node);
      case Primitive::product: return product(node);
      default: return accumulate(node);
    }
    // clang-format on
  }

  void charge(Index offsets) {
    spent_ += offsets;
    require(spent_ <= most_offsets,
            "expected at most 2^27 intermediate values in a row for a kernel, got more. Call it as "
            "a Model.");
  }

  Place place_of(const Node& constant) {
    const Index count = count_of(constant.shape);
    charge(count);
    return {constant.type, in_weights, consecutive(count, weights_.add_constant(constant))};
  }

  Place place_of(Id id) {
    return graph_.nodes[id].is_constant() ? place_of(graph_.nodes[id]) : places_[id];
  }

  Place broadcast(Id id, const Shape& shape) {
    charge(count_of(shape));
    return place_of(id).in_order(walk(shape, strides_of(graph_.nodes[id].shape)));
  }

  Place allocate(Type type, Index count) {
    routine_.buffers.push_back({type, count});
    return {type, static_cast<int>(routine_.buffers.size() - 1), consecutive(count)};
  }

  /// A step that visited the elements in `order` has filled `result`.
  static Place restored(Place result, const Offsets& order) {
    for (std::size_t at = 0; at < order.size(); ++at) {
      result.offsets[order[at]] = static_cast<std::int32_t>(at);
    }
    return result;
  }

  Operand operand_at(const Place& place) {
    Operand operand{place.type, place.buffer, place.count() == 0 ? 0 : place.offsets[0], "", 0};
    const std::optional<Indices> strides = find_strides(place.offsets);
    if (!strides) {
      Offsets table = place.offsets;
      for (std::int32_t& offset : table) offset -= place.offsets[0];
      operand.pattern = "picked";
      operand.table = weights_.add_table(table);
    } else if (*strides != Indices{1}) {
      operand.pattern = *strides == Indices{0} ? "same" : "strided<" + joined(*strides) + ">";
    }
    return operand;
  }

  void add_call(const std::string& name, const std::string& parameters,
                const std::string& arguments, const std::vector<Place>& places) {
    Step step{name + "<" + parameters + ">(row, " + arguments + ");", {}, name == "map"};
    for (const Place& place : places) step.operands.push_back(operand_at(place));
    routine_.steps.push_back(std::move(step));
  }

  void add_step(const std::string& name, const std::string& parameters,
                const std::vector<Place>& places) {
    std::string arguments = "@";
    for (std::size_t more = 1; more < places.size(); ++more) arguments += ", @";
    add_call(name, parameters, arguments, places);
  }

  Place fill(const Node& input, const std::string& name, const std::string& arguments) {
    charge(count_of(input.shape));
    Place place = allocate(input.type, count_of(input.shape));
    add_call(name, joined({place.count()}), arguments, {place});
    return place;
  }

  void write(Id id, const std::string& arguments) {
    const Place place = place_of(id);
    add_call("write", joined({place.count()}), arguments, {place});
  }

  Place copy_of(const Place& place, Type type) {
    Place result = allocate(type, place.count());
    add_step("copy", joined({place.count()}), {result, place});
    return result;
  }

  Place arrange(const Node& node) {
    const Indices given = strides_of(graph_.operand(node, 0).shape);
    Indices strides;
    for (const Index axis : node.indices) strides.push_back(axis < 0 ? 0 : given[axis]);
    return place_of(node.operands[0]).in_order(walk(node.shape, strides));
  }

  Place gather(const Node& node) {
    const JoinedAxis axis(graph_, node);
    const Index inner = count_of(node.shape, node.axis + 1, node.rank());
    std::map<std::size_t, std::pair<Offsets, Offsets>> moves;  // by operand: to, and from
    std::int32_t next = 0;
    for (Index block = 0; block < count_of(node.shape, 0, node.axis); ++block) {
      for (const Index index : node.indices) {
        const JoinedAxis::Slice slice = axis[index];
        const Index extent = graph_.operand(node, slice.operand).shape[node.axis];
        auto& [to, from] = moves[slice.operand];
        for (Index at = 0; at < inner; ++at) {
          to.push_back(next++);
          from.push_back(static_cast<std::int32_t>((block * extent + slice.index) * inner + at));
        }
      }
    }
    const auto source = [&](const auto& move) {
      return place_of(node.operands[move.first]).in_order(move.second.second);
    };
    if (moves.size() == 1) return source(*moves.begin());
    Place result = allocate(node.type, next);
    for (const auto& move : moves) {
      const Place part = result.in_order(move.second.first);
      add_step("copy", joined({part.count()}), {part, source(move)});
    }
    return result;
  }

  Place lookup(const Node& node) {
    const Shape& shape = graph_.operand(node, 0).shape;
    Place table = place_of(node.operands[0]);
    if (find_strides(table.offsets) != Indices{1}) table = copy_of(table, table.type);
    Indices strides = strides_of(shape);
    const Index stride = std::exchange(strides[node.axis], 0);
    Place result = allocate(node.type, count_of(node.shape));
    add_step("lookup", joined({result.count(), shape[node.axis], stride}),
             {result, table.in_order(walk(node.shape, strides)),
              broadcast(node.operands[1], node.shape)});
    return result;
  }

  /// It follows an operand's order in memory, so that a convolution's result needs no transpose.
  Place map(const Node& node) {
    std::vector<Place> places{allocate(node.type, count_of(node.shape))};
    std::optional<Offsets> order;
    for (const Id id : node.operands) {
      const Place& place = places.emplace_back(broadcast(id, node.shape));
      if (!order && place.buffer != in_weights) order = sorting_order(place.offsets);
    }
    for (std::size_t at = 1; order && at < places.size(); ++at) {
      places[at] = places[at].in_order(*order);
    }
    add_step("map", name_of(node.function) + ", " + joined({places[0].count()}), places);
    return order ? restored(places[0], *order) : places[0];
  }

  Place accumulate(const Node& node) {
    const Shape& shape = graph_.operand(node, 0).shape;
    const Offsets order = along(shape, node.axis);
    const Index length = shape[node.axis];
    const bool is_scan = node.primitive == Primitive::scan;
    const Place result = allocate(node.type, count_of(node.shape));
    add_step(is_scan ? "scan" : "reduce",
             name_of(node.function) + ", " + joined({count_of(shape) / length, length}),
             {result, place_of(node.operands[0]).in_order(order)});
    return is_scan ? restored(result, order) : result;
  }

  bool is_one_matrix(const Node& node, std::size_t position) const {
    const Node& operand = graph_.operand(node, position);
    return operand.is_constant() && count_of(operand.shape, 0, operand.rank() - 2) == 1;
  }

  Place product(const Node& node) {
    const int last = node.rank() - 1;
    if (is_one_matrix(node, 1)) return layer(node, 1, last);
    if (is_one_matrix(node, 0)) return layer(node, 0, last - 1);
    const Index depth = graph_.operand(node, 0).shape.back();
    Place result = allocate(node.type, count_of(node.shape));
    add_step(
        "product",
        joined({count_of(node.shape, 0, last - 1), node.shape[last - 1], depth, node.shape[last]}),
        {result, broadcast(node.operands[0], with_extent(node.shape, last, depth)),
         broadcast(node.operands[1], with_extent(node.shape, last - 1, depth)),
         broadcast(node.operands[2], node.shape)});
    return result;
  }

  /// The operand at `position` is a matrix of weights, whose sums lie along `axis`.
  Place layer(const Node& node, std::size_t position, int axis) {
    const Index depth = graph_.operand(node, 0).shape.back();
    const Index width = node.shape[axis];
    const Shape input_shape = with_extent(node.shape, axis, depth);
    const Place input = broadcast(node.operands[1 - position], input_shape);
    const Index matrix =
        weights_.add_matrix(graph_.operand(node, position), depth, width, position == 0);
    const Offsets order = along(node.shape, axis);
    const Place result = allocate(node.type, count_of(node.shape));
    add_step("layer", joined({result.count() / width, depth, width}),
             {result,
              input.in_order(along(input_shape, axis)),
              {node.type, in_weights, consecutive(1, matrix)},
              start_of(node, axis).in_order(order)});
    return restored(result, order);
  }

  /// An exporter may leave out a bias of zeros, so each layer has room for one.
  Place start_of(const Node& node, int axis) {
    Node bias = graph_.operand(node, 2);
    if (!bias.is_constant() || count_of(bias.shape) != 1) {
      return broadcast(node.operands[2], node.shape);
    }
    bias.shape[axis] = node.shape[axis];
    auto repeated = std::make_shared<Bytes>();
    for (Index n = 0; n < bias.shape[axis]; ++n) {
      repeated->insert(repeated->end(), bias.data->begin(), bias.data->end());
    }
    bias.data = std::move(repeated);
    return place_of(bias).in_order(walk(node.shape, strides_of(bias.shape)));
  }

  const Graph& graph_;
  Weights& weights_;
  std::vector<Place> places_;
  Routine routine_;
  Index spent_ = 0;
};

}  // namespace

Routine translate(const Graph& graph, int input_count, int output_count, Weights& weights) {
  return Translator(graph, weights).run(input_count, output_count);
}

}  // namespace viewbridge::network::header
