#include "network/cpu/plan.hpp"

#include <tuple>
#include <utility>

#include "network/cpu/fusion.hpp"
#include "network/cpu/panels.hpp"
#include "network/cpu/placement.hpp"
#include "network/graph/evaluate.hpp"

namespace viewbridge::network::cpu {
namespace {

/// The axes of a step's two loops, each from the slowest to the fastest.
struct Loops {
  Indices outer;
  Indices inner;

  Indices order() const {
    Indices all = outer;
    all.insert(all.end(), inner.begin(), inner.end());
    return all;
  }
};

Index count_along(const Shape& shape, const Indices& axes) {
  Index count = 1;
  for (const Index axis : axes) count *= shape[axis];
  return count;
}

/// With an inner loop that is long enough to pay for its start.
Loops loops_over(const Shape& shape, const Indices& order) {
  Loops loops{order, {}};
  while (!loops.outer.empty() && count_along(shape, loops.inner) < 32) {
    loops.inner.insert(loops.inner.begin(), loops.outer.back());
    loops.outer.pop_back();
  }
  return loops;
}

Indices without(Indices axes, Index axis) {
  axes.erase(std::find(axes.begin(), axes.end(), axis));
  return axes;
}

Indices row_major(const Shape& shape) { return sequence(static_cast<Index>(shape.size())); }

class Planner {
 public:
  Planner(const Graph& graph, Plan& plan)
      : graph_(graph), plan_(plan), fusion_(find_fusion(graph)), placements_(graph.nodes.size()) {}

  void run() {
    for (Id id = 0; id < graph_.input_count; ++id) {
      const Node& node = graph_.nodes[id];
      placements_[id] = allocate(node.type, node.shape, row_major(node.shape));
      plan_.inputs.push_back({node.type, node.shape, placements_[id].base, strides_of(node.shape)});
      allowed_bytes_ += limits::derived_bytes_per_byte * 8 * count_of(node.shape);
    }
    for (Id id = graph_.input_count; id < static_cast<Id>(graph_.nodes.size()); ++id) {
      const Node& node = graph_.nodes[id];
      if (node.is_constant() && counted_.insert(node.data.get()).second) {
        allowed_bytes_ += limits::derived_bytes_per_byte * static_cast<Index>(node.data->size());
      }
      if (node.is_constant() || fusion_.is_inlined[id]) continue;
      placements_[id] = place(id);
      release_operands(node);
    }
    std::vector<Placement> results;
    for (const Id id : graph_.outputs) {
      const Node& node = graph_.nodes[id];
      Placement& result = results.emplace_back(placement_of(id));
      if (count_of(node.shape) == 0) {
        plan_.outputs.push_back({node.type, node.shape, 0, strides_of(node.shape)});
        continue;
      }
      if (result.constant != nullptr || !result.strides()) result = dense_copy(node.type, result);
      plan_.outputs.push_back(
          {node.type, node.shape, result.base, result.strides().value_or(Indices())});
    }
    plan_.bytes_per_lane = arena_.size();
  }

 private:
  Placement place(Id id) {
    const Node& node = graph_.nodes[id];
    // clang-format off
    switch (node.primitive) {
      case Primitive::reshape: return reshape(node);
      case Primitive::arrange: return operand(node, 0).arranged(node.indices, node.shape);
      case Primitive::gather: return gather(node);
      case Primitive::lookup: return lookup(node);
      case Primitive::convert: return convert(node);
      case Primitive::map: return map(node);
      case Primitive::product: return product(node, fusion_.is_rectified[id]);
      default: return accumulate(node);
    }
    // clang-format on
  }

  void release_operands(const Node& node) {
    for (const Id id : node.operands) {
      if (fusion_.is_inlined[id]) release_operands(graph_.nodes[id]);
      if (--fusion_.uses[id] == 0) placements_[id] = {};
    }
  }

  Placement placement_of(Id id) {
    const Node& node = graph_.nodes[id];
    if (!node.is_constant()) return placements_[id];
    plan_.constants.insert(node.data);
    return {{}, node.data->data(), 0, dense_axes(node.shape, row_major(node.shape))};
  }

  Placement operand(const Node& node, std::size_t position) {
    return placement_of(node.operands[position]);
  }

  Placement allocate(Type type, const Shape& shape, const Indices& order) {
    const Arena::Block block = arena_.allocate(count_of(shape) * size_of(type));
    return {block, nullptr, *block / size_of(type), dense_axes(shape, order)};
  }

  void require_room(Index bytes) const {
    require(bytes <= allowed_bytes_,
            "expected index tables in proportion to the weights and the inputs, got larger ones.");
  }

  const Offset* keep(Table table) {
    const auto [kept, is_new] = plan_.tables.insert(std::move(table));
    if (is_new) allowed_bytes_ -= static_cast<Index>(kept->size() * sizeof(Offset));
    return kept->data();
  }

  Access access(const Placement& placement, const Loops& loops) {
    const Shape shape = placement.shape();
    require_room(4 * (count_along(shape, loops.outer) + count_along(shape, loops.inner)));
    Table outer = placement.merged(loops.outer);
    Table inner = placement.merged(loops.inner);
    const auto has_step = [](const Table& table, Offset step) {
      const auto differs = [&](Offset a, Offset b) { return b - a != step; };
      return std::adjacent_find(table.begin(), table.end(), differs) == table.end();
    };
    const Access::Pattern pattern = has_step(inner, 0) && has_step(outer, 0) ? Access::one_element
                                    : has_step(inner, 1)                     ? Access::contiguous
                                                                             : Access::scattered;
    return {placement.constant, placement.base, keep(std::move(outer)), keep(std::move(inner)),
            pattern};
  }

  void copy(Type type, const Placement& from, const Placement& to) {
    const Shape shape = to.shape();
    const Loops loops = loops_over(shape, to.memory_order());
    plan_.steps.emplace_back(CopyStep{type, count_along(shape, loops.outer),
                                      count_along(shape, loops.inner), access(from, loops),
                                      access(to, loops)});
  }

  Placement dense_copy(Type type, const Placement& from) {
    Placement to = allocate(type, from.shape(), row_major(from.shape()));
    copy(type, from, to);
    return to;
  }

  /// For a kernel that reads no constants.
  Placement operand_in_tile(const Node& node, std::size_t position) {
    const Placement placement = operand(node, position);
    return placement.constant != nullptr ? dense_copy(node.type, placement) : placement;
  }

  Placement reshape(const Node& node) {
    if (std::optional<Placement> view = operand(node, 0).reshaped(node.shape)) return *view;
    Placement dense = dense_copy(node.type, operand(node, 0));
    dense.axes = dense_axes(node.shape, row_major(node.shape));
    return dense;
  }

  Placement gather(const Node& node) {
    if (node.operands.size() == 1) return operand(node, 0).taken(node.axis, node.indices);
    Placement result = allocate(node.type, node.shape, order_like(node.operands, node));
    for (const auto& [which, sources, targets] : split_join(graph_, node)) {
      copy(node.type, operand(node, which).taken(node.axis, sources),
           result.taken(node.axis, targets));
    }
    return result;
  }

  /// A result follows its largest operand through memory.
  Indices order_like(const std::vector<Id>& operands, const Node& node) const {
    const Placement* largest = nullptr;
    for (const Id id : operands) {
      if (graph_.nodes[id].is_constant()) continue;
      if (largest == nullptr || count_of(graph_.nodes[id].shape) > count_of(largest->shape())) {
        largest = &placements_[id];
      }
    }
    return largest != nullptr ? largest->memory_order() : row_major(node.shape);
  }

  Placement lookup(const Node& node) {
    const Placement table = operand(node, 0);
    const Loops loops = loops_over(node.shape, row_major(node.shape));
    Placement result = allocate(node.type, node.shape, loops.order());
    plan_.steps.emplace_back(LookupStep{
        node.type, count_along(node.shape, loops.outer), count_along(node.shape, loops.inner),
        access(table.taken(node.axis, {0}).broadcast(node.shape), loops),
        access(operand(node, 1).broadcast(node.shape), loops), keep(table.axes[node.axis]),
        table.shape()[node.axis], result.base});
    return result;
  }

  Placement convert(const Node& node) {
    const Type from_type = graph_.operand(node, 0).type;
    Placement from = operand(node, 0);
    if (from.axes != dense_axes(node.shape, from.memory_order()))
      from = dense_copy(from_type, from);
    Placement result = allocate(node.type, node.shape, from.memory_order());
    plan_.steps.emplace_back(
        ConvertStep{node.type, from_type, from.base, count_of(node.shape), result.base});
    return result;
  }

  /// Gives the slot of the result.
  int add_instructions(const Node& node, PointwiseStep& step, std::vector<Id>& leaves) const {
    PointwiseStep::Instruction instruction{node.function, {}};
    for (std::size_t place = 0; place < node.operands.size(); ++place) {
      const Id id = node.operands[place];
      auto slot = static_cast<int>(std::find(leaves.begin(), leaves.end(), id) - leaves.begin());
      if (fusion_.is_inlined[id]) {
        slot = add_instructions(graph_.nodes[id], step, leaves);
      } else if (slot == static_cast<int>(leaves.size())) {
        leaves.push_back(id);
      }
      std::fill(instruction.slots + place, std::end(instruction.slots), slot);
    }
    step.instructions[step.instruction_count] = instruction;
    return PointwiseStep::most_operands + step.instruction_count++;
  }

  Placement map(const Node& node) {
    if (fusion_.is_rectified[node.operands[0]]) return operand(node, 0);
    PointwiseStep step{};
    std::vector<Id> leaves;
    add_instructions(node, step, leaves);
    const Loops loops = loops_over(node.shape, order_like(leaves, node));
    Placement result = allocate(node.type, node.shape, loops.order());
    step.type = node.type;
    step.outer = count_along(node.shape, loops.outer);
    step.inner = count_along(node.shape, loops.inner);
    step.result = result.base;
    for (const Id id : leaves) {
      step.operands[step.operand_count++] = access(placement_of(id).broadcast(node.shape), loops);
    }
    step.stays_in_registers = gains_from_registers(step);
    plan_.steps.emplace_back(step);
    return result;
  }

  Placement accumulate(const Node& node) {
    const Placement source = operand(node, 0);
    const Loops loops{without(source.memory_order(), node.axis), {node.axis}};
    Placement result = allocate(node.type, node.shape, loops.order());
    plan_.steps.emplace_back(ReduceStep{node.type, node.function, node.primitive == Primitive::scan,
                                        count_along(node.shape, loops.outer),
                                        source.shape()[node.axis], access(source, loops),
                                        result.base});
    return result;
  }

  /// With constant weights on the left, the two sides change places.
  Placement product(const Node& node, bool rectifies) {
    const bool swaps =
        graph_.operand(node, 0).is_constant() && !graph_.operand(node, 1).is_constant();
    const Node& right = graph_.operand(node, swaps ? 0 : 1);
    const int n_axis = node.rank() - (swaps ? 2 : 1);
    const int m_axis = node.rank() - (swaps ? 1 : 2);
    const Index depth = right.shape[m_axis];
    const Loops loops{without(row_major(node.shape), n_axis), {n_axis}};
    const Index outer = count_along(node.shape, loops.outer);
    const Index width = node.shape[n_axis];
    const Placement left = operand_in_tile(node, swaps ? 1 : 0);
    const Access left_access =
        access(left.broadcast(with_extent(node.shape, n_axis, depth)), loops);

    const Node& bias = graph_.operand(node, 2);
    const Shape packed_shape = with_extent(right.shape, m_axis, 1);
    const bool packs_bias = right.is_constant() && bias.is_constant() &&
                            broadcast_shapes(packed_shape, bias.shape) == packed_shape;
    const Placement start =
        packs_bias ? Placement() : operand_in_tile(node, 2).broadcast(node.shape);
    const Access start_access = packs_bias ? Access() : access(start, loops);
    Placement result = allocate(node.type, node.shape, loops.order());

    if (right.is_constant()) {
      const Shape counts = with_extent(packed_shape, n_axis, 1);
      const Placement matrices{{}, nullptr, 0, dense_axes(counts, row_major(counts))};
      plan_.steps.emplace_back(LayerStep{node.type, outer, depth, width, left_access,
                                         panels_of(right, packs_bias ? &bias : nullptr, swaps),
                                         access(matrices.broadcast(node.shape), loops).outer,
                                         count_panels(width, plan_.kernels->panel_size),
                                         !packs_bias, start_access, rectifies, result.base});
      return result;
    }
    const Placement columns = operand(node, 1);
    Access right_access = access(columns.taken(m_axis, {0}).broadcast(node.shape), loops);
    const Offset* along_n = std::exchange(right_access.inner, keep(columns.axes[m_axis]));
    plan_.steps.emplace_back(ProductStep{node.type, outer, depth, width, left_access, right_access,
                                         along_n, start_access, result.base});
    return result;
  }

  /// The steps of an unrolled loop share theirs.
  const std::byte* panels_of(const Node& weights, const Node* bias, bool is_transposed) {
    const std::byte*& panels =
        packed_[{weights.data.get(), weights.shape, is_transposed,
                 bias != nullptr ? bias->shape : Shape(), bias != nullptr ? *bias->data : Bytes()}];
    if (panels == nullptr) {
      require_room(static_cast<Index>(weights.data->size()));
      plan_.panels.push_back(pack_panels(weights, bias, is_transposed, plan_.kernels->panel_size));
      allowed_bytes_ -= static_cast<Index>(plan_.panels.back().size());
      panels = plan_.panels.back().data();
    }
    return panels;
  }

  const Graph& graph_;
  Plan& plan_;
  Fusion fusion_;
  Arena arena_;
  std::vector<Placement> placements_;
  std::map<std::tuple<const Bytes*, Shape, bool, Shape, Bytes>, const std::byte*> packed_;
  std::set<const Bytes*> counted_;
  Index allowed_bytes_ = limits::derived_bytes;
};

Type main_type(const Graph& graph) {
  Index balance = 0;
  for (const Node& node : graph.nodes) {
    if (node.primitive != Primitive::product && node.primitive != Primitive::map) continue;
    const Index depth =
        node.primitive == Primitive::product ? graph.operand(node, 0).shape.back() : 1;
    balance +=
        (node.type == Type::float32 ? 1 : -1) * count_of(node.shape) * std::min<Index>(depth, 1024);
  }
  return balance >= 0 ? Type::float32 : Type::float64;
}

}  // namespace

std::unique_ptr<const Plan> make_plan(const Graph& graph, const Kernels& kernels) {
  auto plan = std::make_unique<Plan>();
  plan->kernels = &kernels;
  plan->vector_lanes = kernels.vector_bytes / size_of(main_type(graph));
  plan->operations = count_operations(graph);
  Planner(graph, *plan).run();
  return plan;
}

}  // namespace viewbridge::network::cpu
