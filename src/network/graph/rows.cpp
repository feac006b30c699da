#include "network/graph/rows.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <map>
#include <tuple>

#include "network/graph/evaluate.hpp"
#include "network/graph/shapes.hpp"

namespace viewbridge::network {
namespace {

/// Index i along `axis` belongs to row (i / inner) % rows, so a row axis may be merged with others.
struct Position {
  int axis = no_axis;
  Index inner = 1;

  explicit operator bool() const { return axis != no_axis; }
  bool operator!=(const Position& other) const {
    return axis != other.axis || inner != other.inner;
  }
};

struct RowsAreCoupled : std::exception {};

void expect(bool is_independent) {
  if (!is_independent) throw RowsAreCoupled();
}

class Isolation {
 public:
  Isolation(const Graph& whole, Index rows) : whole_(whole), rows_(rows) {}

  RowGraph run(const std::vector<int>& input_axes) {
    row_.input_count = whole_.input_count;
    for (const Node& node : whole_.nodes) {
      Node copy = node;
      const bool is_input = node.primitive == Primitive::input;
      const Position position = is_input ? Position{input_axes[ids_.size()]} : follow(node, copy);
      positions_.push_back(position);
      ids_.push_back(append(std::move(copy), position));
    }
    std::vector<int> axes;
    for (const Id id : whole_.outputs) {
      const Position position = positions_[id] ? positions_[id] : Position{0};
      expect(whole_.nodes[id].rank() > 0 && whole_.nodes[id].shape[position.axis] == rows_);
      row_.outputs.push_back(one_row_of(id, position));
      axes.push_back(position.axis);
    }
    return {pruned(std::move(row_)), axes};
  }

 private:
  Id append(Node node, Position position) {
    if (position) node.shape[position.axis] /= rows_;
    row_.nodes.push_back(std::move(node));
    return static_cast<Id>(row_.nodes.size() - 1);
  }

  Index row_at(Index index, Index inner) const { return index / inner % rows_; }
  Index without_row(Index index, Index inner) const {
    return index / (inner * rows_) * inner + index % inner;
  }

  /// Gives the position of the rows in `node`, and makes `copy` use the operands of one row.
  Position follow(const Node& node, Node& copy) {
    for (Id& operand : copy.operands) operand = ids_[operand];
    Position position;
    for (std::size_t place = 0; place < node.operands.size() && !position; ++place) {
      position = positions_[node.operands[place]];
    }
    if (!position) return position;
    if (node.primitive == Primitive::reshape) return after_reshape(node, position);
    if (node.primitive == Primitive::arrange) {
      const auto found = std::find(node.indices.begin(), node.indices.end(), position.axis);
      return {static_cast<int>(found - node.indices.begin()), position.inner};
    }
    if (node.primitive == Primitive::gather && position.axis == node.axis) {
      return gather_across_rows(node, copy);
    }
    for (std::size_t place = 0; place < node.operands.size(); ++place) {
      const Id id = node.operands[place];
      if (axis_combined(node, place) == position.axis) {
        expect(!positions_[id]);
      } else {
        copy.operands[place] = one_row_of(id, position);
      }
    }
    return position;
  }

  /// Where rows at `position` in the shape `from` lie in the shape `to`.
  Position reshaped(const Shape& from, Position position, const Shape& to) const {
    Index inner = position.inner * count_of(from, position.axis + 1, static_cast<int>(from.size()));
    for (int axis = static_cast<int>(to.size()) - 1; axis >= 0; inner /= to[axis--]) {
      if (to[axis] % (inner * rows_) == 0) return {axis, inner};
      expect(inner % to[axis] == 0);
    }
    throw RowsAreCoupled();
  }

  Position after_reshape(const Node& node, Position position) const {
    return reshaped(whole_.operand(node, 0).shape, position, node.shape);
  }

  /// A value that has no rows may stand where rows are expected, if it is the same for each.
  Id one_row_of(Id id, Position position, int depth = 0) {
    const Node& node = whole_.nodes[id];
    if (positions_[id]) expect(!(positions_[id] != position));
    if (positions_[id] || node.shape[position.axis] == 1) return ids_[id];
    expect(node.shape[position.axis] % (position.inner * rows_) == 0 && depth < 64);
    const auto key = std::make_tuple(id, position.axis, position.inner);
    if (const auto found = adopted_.find(key); found != adopted_.end()) return found->second;

    Node copy = node;
    if (node.is_constant()) {
      copy.data = one_row_of_constant(node, position);
    } else {
      expect(node.primitive != Primitive::input &&
             (node.primitive != Primitive::gather || node.axis != position.axis) &&
             (node.primitive != Primitive::scan || node.axis != position.axis));
      for (std::size_t place = 0; place < node.operands.size(); ++place) {
        Position source = position;
        if (node.primitive == Primitive::arrange) {
          source.axis = static_cast<int>(node.indices[position.axis]);
        } else if (node.primitive == Primitive::reshape) {
          source = reshaped(node.shape, position, whole_.operand(node, 0).shape);
        }
        const bool is_shared = !source || axis_combined(node, place) == source.axis;
        const Id operand = node.operands[place];
        copy.operands[place] = is_shared ? ids_[operand] : one_row_of(operand, source, depth + 1);
      }
    }
    return adopted_[key] = append(std::move(copy), position);
  }

  std::shared_ptr<const Bytes> one_row_of_constant(const Node& node, Position position) const {
    const Index run =
        position.inner * count_of(node.shape, position.axis + 1, node.rank()) * size_of(node.type);
    auto kept = std::make_shared<Bytes>();
    const std::byte* end = node.data->data() + node.data->size();
    for (const std::byte* first = node.data->data(); first != end; first += run * rows_) {
      expect(std::memcmp(first, first + run, run * (rows_ - 1)) == 0);
      kept->insert(kept->end(), first, first + run);
    }
    return kept;
  }

  /// Such as an assignment to a slice, which works on flattened values.
  Position gather_across_rows(const Node& node, Node& copy) {
    const JoinedAxis joined(whole_, node);
    Indices starts{0};
    for (const Id id : node.operands) {
      expect(!positions_[id] || positions_[id].axis == node.axis);
      starts.push_back(starts.back() +
                       whole_.nodes[id].shape[node.axis] / (positions_[id] ? rows_ : 1));
    }
    // For each slice of the result: its row, or -1 for any, and its index in the graph of one row.
    Indices owners;
    Indices sources;
    std::map<Bytes, Index> equal_slices;
    for (const Index index : node.indices) {
      const auto [operand, slice] = joined[index];
      const Position position = positions_[node.operands[operand]];
      const Node& source = whole_.operand(node, operand);
      owners.push_back(position ? row_at(slice, position.inner) : -1);
      sources.push_back(starts[operand] + (position ? without_row(slice, position.inner) : slice));
      if (source.is_constant() && source.rank() == 1) {
        const auto first = source.data->begin() + slice * size_of(node.type);
        const Bytes value(first, first + size_of(node.type));
        sources.back() = equal_slices.emplace(value, sources.back()).first->second;
      }
    }
    const auto first_of = [&](Index row) { return std::find(owners.begin(), owners.end(), row); };
    const Index inner = first_of(1) - first_of(0);
    const auto count = static_cast<Index>(owners.size());
    expect(inner > 0 && count % (inner * rows_) == 0);
    copy.indices.clear();
    for (Index place = 0; place < count; ++place) {
      const Index row = row_at(place, inner);
      expect((owners[place] == row || owners[place] == -1) &&
             sources[place] == sources[place - row * inner]);
      if (row == 0) copy.indices.push_back(sources[place]);
    }
    keep_used_constants(copy, starts);
    return {node.axis, inner};
  }

  /// A flat constant in such a gather has elements for every row, of which one row uses few.
  void keep_used_constants(Node& gather, const Indices& starts) {
    Indices renumbered = gather.indices;
    std::vector<Id> operands;
    Index start = 0;
    for (std::size_t place = 0; place < gather.operands.size(); ++place) {
      const Node source = row_.operand(gather, place);
      const bool shrinks = source.is_constant() && source.rank() == 1;
      const Index size = size_of(source.type);
      auto used = std::make_shared<Bytes>();
      Index count = 0;
      for (std::size_t slot = 0; slot < renumbered.size(); ++slot) {
        const Index slice = gather.indices[slot] - starts[place];
        if (slice < 0 || gather.indices[slot] >= starts[place + 1]) continue;
        renumbered[slot] = start + (shrinks ? count : slice);
        ++count;
        if (!shrinks) continue;
        const auto first = source.data->begin() + slice * size;
        used->insert(used->end(), first, first + size);
      }
      if (count == 0) continue;
      Node kept{Primitive::constant, source.type, {count}};
      kept.data = std::move(used);
      operands.push_back(shrinks ? append(std::move(kept), {}) : gather.operands[place]);
      start += shrinks ? count : source.shape[gather.axis];
    }
    gather.operands = std::move(operands);
    gather.indices = std::move(renumbered);
  }

  const Graph& whole_;
  Index rows_;
  Graph row_;
  std::vector<Position> positions_;  // for each node of the whole graph
  std::vector<Id> ids_;              // and its counterpart in the graph of one row
  std::map<std::tuple<Id, int, Index>, Id> adopted_;
};

}  // namespace

int axis_combined(const Node& node, std::size_t place) {
  if (node.primitive == Primitive::product) {
    return place < 2 ? node.rank() - 1 - static_cast<int>(place) : no_axis;
  }
  const bool combines = node.primitive == Primitive::reduce || node.primitive == Primitive::scan ||
                        node.primitive == Primitive::lookup;
  return combines && place == 0 ? node.axis : no_axis;
}

std::optional<RowGraph> isolate_row(const Graph& graph, const std::vector<int>& input_axes,
                                    Index rows) {
  try {
    return Isolation(graph, rows).run(input_axes);
  } catch (const RowsAreCoupled&) {
    return std::nullopt;
  }
}

}  // namespace viewbridge::network
