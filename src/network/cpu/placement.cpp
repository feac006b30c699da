#include "network/cpu/placement.hpp"

#include <cstdlib>

namespace viewbridge::network::cpu {
namespace {

/// Undoes `merged` for a fastest axis of `extent`, and leaves the rest in `table`.
std::optional<Table> split_off(Table& table, Index extent) {
  Table fast(extent);
  Table slow(table.size() / extent);
  for (Index j = 0; j < extent; ++j) fast[j] = table[j] - table[0];
  for (std::size_t i = 0; i < slow.size(); ++i) {
    slow[i] = table[i * extent];
    for (Index j = 0; j < extent; ++j) {
      if (table[i * extent + j] - slow[i] != fast[j]) return std::nullopt;
    }
  }
  table = std::move(slow);
  return fast;
}

/// Keeps the first entry of each table at zero, so that equal views have equal tables.
void move_origin_to_base(Placement& placement, Table& table) {
  const Offset origin = table[0];
  placement.base += origin;
  for (Offset& offset : table) offset -= origin;
}

}  // namespace

Shape Placement::shape() const {
  Shape extents;
  for (const Table& axis : axes) extents.push_back(static_cast<Index>(axis.size()));
  return extents;
}

Table Placement::merged(const Indices& chosen) const {
  Table all{0};
  for (const Index axis : chosen) {
    Table longer;
    longer.reserve(all.size() * axes[axis].size());
    for (const Offset slow : all) {
      for (const Offset fast : axes[axis]) longer.push_back(slow + fast);
    }
    all = std::move(longer);
  }
  return all;
}

Indices Placement::memory_order() const {
  const auto step = [&](Index axis) {
    const Table& table = axes[axis];
    const auto moved = std::find_if(table.begin(), table.end(), [](Offset at) { return at != 0; });
    return moved == table.end() ? INT32_MAX : std::abs(*moved);
  };
  Indices order = sequence(static_cast<Index>(axes.size()));
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) { return step(a) > step(b); });
  return order;
}

std::optional<Indices> Placement::strides() const {
  Indices steps;
  for (const Table& table : axes) {
    steps.push_back(table.size() > 1 ? table[1] : 0);
    for (std::size_t i = 0; i < table.size(); ++i) {
      if (table[i] != static_cast<Index>(i) * steps.back()) return std::nullopt;
    }
  }
  return steps;
}

Placement Placement::broadcast(const Shape& wanted) const {
  return arranged(sequence(static_cast<Index>(wanted.size())), wanted);
}

Placement Placement::arranged(const Indices& sources, const Shape& wanted) const {
  Placement view{block, constant, base, {}};
  for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
    const bool repeats = sources[axis] < 0 || axes[sources[axis]].size() == 1;
    view.axes.push_back(repeats ? Table(wanted[axis]) : axes[sources[axis]]);
  }
  return view;
}

Placement Placement::taken(int axis, const Indices& indices) const {
  Placement view{block, constant, base, {}};
  for (std::size_t other = 0; other < axes.size(); ++other) {
    view.axes.push_back(static_cast<int>(other) == axis ? Table() : axes[other]);
  }
  for (const Index index : indices) view.axes[axis].push_back(axes[axis][index]);
  move_origin_to_base(view, view.axes[axis]);
  return view;
}

std::optional<Placement> Placement::reshaped(const Shape& wanted) const {
  Placement view{block, constant, base, std::vector<Table>(wanted.size())};
  Table pending{0};  // the axes from `next` on, less what has been split off
  std::size_t next = axes.size();
  for (std::size_t axis = wanted.size(); axis-- > 0;) {
    while (pending.size() % wanted[axis] != 0) {
      const Table& slower = axes[--next];
      if (slower.size() * pending.size() > std::size_t{1} << 24) return std::nullopt;
      pending = Placement{{}, nullptr, 0, {slower, pending}}.merged({0, 1});
    }
    std::optional<Table> table = split_off(pending, wanted[axis]);
    if (!table) return std::nullopt;
    view.axes[axis] = std::move(*table);
  }
  return view;
}

std::vector<Table> dense_axes(const Shape& shape, const Indices& order) {
  std::vector<Table> axes(shape.size());
  Index stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); stride *= shape[*axis++]) {
    axes[*axis].resize(shape[*axis]);
    for (Index i = 0; i < shape[*axis]; ++i) axes[*axis][i] = static_cast<Offset>(i * stride);
  }
  return axes;
}

}  // namespace viewbridge::network::cpu
