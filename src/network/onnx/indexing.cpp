// The operators that choose, join and place elements.
#include <algorithm>
#include <map>

#include "network/graph/limits.hpp"
#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

/// 0, 1, 2 and so on along `axis`, which is the only one of `rank` with an extent.
Value positions(Builder& builder, Index extent, int axis = 0, int rank = 1) {
  builder.charge(extent * 8);
  return builder.integers(with_extent(Shape(rank, 1), axis, extent), sequence(extent));
}

Results split(const Call& call) {
  const int axis = call.axis(0);
  const Index extent = call[0].extent(axis);
  const auto count = static_cast<Index>(call.operation.outputs.size());
  const Index share = (extent + count - 1) / count;
  Indices even;
  for (Index part = 0; part < count; ++part) {
    even.push_back(std::clamp<Index>(extent - part * share, 0, share));
  }
  Values parts;
  Index first = 0;
  for (const Index size : call.list(1, "split", even)) {
    require(size >= 0 && size <= extent - first, "expected parts that add up to the extent.");
    parts.push_back(slice(call[0], axis, first, size));
    first += size;
  }
  require(first == extent && Index(parts.size()) == count,
          "expected parts that add up to the extent.");
  return parts;
}

Results slices(const Call& call) {
  Value x = call[0];
  const Indices starts = call.list(1, "starts");
  const Indices ends = call.list(2, "ends");
  const Indices axes = call.list(3, "axes", sequence(Index(starts.size())));
  const Indices steps = call.list(4, "steps", Indices(starts.size(), 1));
  require(ends.size() == starts.size() && axes.size() == starts.size() &&
              steps.size() == starts.size() && std::count(steps.begin(), steps.end(), 0) == 0,
          "expected a start, an end and a step that is not zero for each axis.");
  for (std::size_t which = 0; which < starts.size(); ++which) {
    const int axis = normalize_axis(axes[which], x.rank());
    const Index extent = x.extent(axis);
    if (extent == 0) continue;
    const Index step = std::clamp(steps[which], -extent, extent);
    const auto bound = [&](Index given, Index lowest) {
      const Index index = given < 0 ? given + extent : given;
      const Index clipped = std::clamp(index, lowest, step > 0 ? extent : extent - 1);
      const bool is_open = given >= limits::elements || given <= -limits::elements;
      if (clipped != index && !is_open) call.builder.note_decision(extent);
      return clipped;
    };
    const Index start = bound(starts[which], 0);
    const Index span = bound(ends[which], step > 0 ? 0 : -1) - start;
    const Index count = std::max<Index>((span + step - (step > 0 ? 1 : -1)) / step, 0);
    // Some exporters spell out the extent of each axis that a slice along another leaves whole.
    const bool is_whole = starts[which] == 0 && steps[which] == 1 && count == extent &&
                          (ends[which] >= limits::elements || starts.size() > 1);
    if (!is_whole) x = call.builder.mark_pick(x, axis, count == 0);
    x = slice(x, axis, start, count, step);
  }
  return x;
}

/// NumPy's take.
Value take(Value table, int axis, Value indices) {
  require(indices.type() == Type::int64, "expected integer indices.");
  if (indices.rank() == 0) return squeeze(take(table, axis, unsqueeze(indices, 0)), axis);
  if (indices.is_constant()) {
    table = table.builder().mark_pick(table, axis);
    return reshape_axes(gather({table}, axis, known_integers(indices)), axis, axis + 1,
                        indices.shape());
  }
  const int last = axis + indices.rank() - 1;
  for (int after = axis + 1; after < table.rank(); ++after) indices = unsqueeze(indices, -1);
  for (int added = axis; added < last; ++added) table = unsqueeze(table, axis);
  return lookup(table, last, with_rank(indices, table.rank()));
}

Results gather_elements(const Call& call) {
  Value table = call[0];
  for (int axis = 0; axis < table.rank(); ++axis) {
    if (axis != call.axis(0)) table = slice(table, axis, 0, call[1].extent(axis));
  }
  return lookup(table, call.axis(0), call[1]);
}

/// Adds an axis to a row-major position. The lookup checks `index`, and counts back for a negative.
Value flat_position(Value outer, Index extent, Value index) {
  const Value checked = take(positions(index.builder(), extent), 0, index);
  return outer ? outer * static_cast<double>(extent) + checked : checked;
}

/// The tuples along the last axis of `indices`, as positions in the leading axes of `data`.
Value flat_positions(Value data, Value indices) {
  require(indices.extent(-1) >= 1, "expected at least one index for each element.");
  Value flat;
  for (Index axis = 0; axis < indices.extent(-1); ++axis) {
    flat = flat_position(flat, data.extent(axis), pick(indices, -1, axis));
  }
  return flat;
}

Value updated(const Call& call, Value old, Value update) {
  const std::string reduction = call.text("reduction", "none");
  if (reduction == "none") return update;
  if (reduction == "add" || reduction == "mul")
    return reduction == "add" ? old + update : old * update;
  return apply(reduction == "max" ? Function::maximum : Function::minimum, old, update);
}

/// Puts slice i of `updates` at `targets[i]` along the first axis, in the order of i.
Value scatter(const Call& call, Value data, Value targets, Value updates) {
  const Index extent = data.extent(0);
  require(updates.shape() == with_extent(data.shape(), 0, targets.extent(0)),
          "expected an update for each index.");
  if (!targets.is_constant()) {
    const Value places = positions(call.builder, extent, 0, data.rank());
    for (Index which = 0; which < targets.extent(0); ++which) {
      const Value is_target = apply(Function::equal, places, pick(targets, 0, which));
      data = select(is_target, updated(call, data, slice(updates, 0, which, 1)), data);
    }
    return data;
  }
  // Each round has at most one update for each place.
  call.builder.charge(extent * 8);
  const Indices places = known_integers(targets);
  std::map<Index, Indices> rounds;
  Indices visits(extent);
  for (Index which = 0; which < Index(places.size()); ++which) {
    rounds[visits[places[which]]++].push_back(which);
  }
  for (const auto& [round, members] : rounds) {
    Indices chosen = sequence(extent);
    Indices touched;
    for (const Index which : members) {
      chosen[places[which]] = extent + Index(touched.size());
      touched.push_back(places[which]);
    }
    const Value old = gather({data}, 0, touched);
    data = gather({data, updated(call, old, gather({updates}, 0, members))}, 0, chosen);
  }
  return data;
}

Value flat(Value x) { return merge_axes(x, 0, x.rank()); }

Results scatter_nd(const Call& call) {
  const Value data = call[0];
  Value targets = flat(flat_positions(data, call[1]));
  const auto depth = static_cast<int>(call[1].extent(-1));
  const Value updates = merge_axes(call[2], 0, call[1].rank() - 1);
  if (depth == 1) return scatter(call, data, targets, updates);
  if (!targets.is_constant()) {
    return reshape(scatter(call, merge_axes(data, 0, depth), targets, updates), data.shape());
  }
  // The rows may be among the indexed axes, and are followed best through single elements.
  const Index inner = count_of(data.shape(), depth, data.rank());
  targets = unsqueeze(targets, 1) * static_cast<double>(inner) + positions(call.builder, inner);
  return reshape(scatter(call, flat(data), flat(targets), flat(updates)), data.shape());
}

Results scatter_elements(const Call& call) {
  const Value data = call[0];
  require(call[1].rank() == data.rank() && call[1].shape() == call[2].shape(),
          "expected an update for each index.");
  Value targets;
  for (int axis = 0; axis < data.rank(); ++axis) {
    const Value index = axis == call.axis(0)
                            ? call[1]
                            : positions(call.builder, call[1].extent(axis), axis, data.rank());
    targets = flat_position(targets, data.extent(axis), index);
  }
  require(data.rank() > 0, "expected data with an axis.");
  return reshape(scatter(call, flat(data), flat(targets), flat(call[2])), data.shape());
}

Index padded_index(const std::string& mode, Index index, Index extent) {
  if (mode == "constant") return index;
  require(extent > 0, "expected elements to repeat, got an empty axis.");
  if (mode == "edge") return std::clamp<Index>(index, 0, extent - 1);
  const Index period = mode == "wrap" ? extent : std::max<Index>(2 * extent - 2, 1);
  const Index phase = (index % period + period) % period;
  return phase < extent ? phase : period - phase;
}

Results pad(const Call& call) {
  Value x = call[0];
  const Indices pads = call.list(1, "pads");
  const Indices axes = call.list(3, "axes", sequence(x.rank()));
  const Value filler = call.optional(2) ? call[2] : number(x, call.real("value", 0));
  const std::string mode = call.text("mode", "constant");
  require(pads.size() == 2 * axes.size(), "expected two pads for each axis.");
  for (std::size_t which = 0; which < axes.size(); ++which) {
    const int axis = normalize_axis(axes[which], x.rank());
    const auto amount = [&](std::size_t place) {
      return std::clamp(pads[place], -2 * limits::elements, 2 * limits::elements);
    };
    const Index before = amount(which);
    const Index after = amount(which + axes.size());
    const Index extent = count_of({before + x.extent(axis) + after});
    // What a negative pad removes is not there to be repeated.
    const Index cut = mode == "constant" ? 0 : std::max<Index>(-before, 0);
    if (mode != "constant")
      x = slice(x, axis, cut, x.extent(axis) - cut - std::max<Index>(-after, 0));
    call.builder.charge(extent * 8);
    Indices indices = sequence(extent, -before - cut);
    for (Index& index : indices) index = padded_index(mode, index, x.extent(axis));
    x = take_or_fill(x, axis, std::move(indices), filler);
  }
  return x;
}

Results tile(const Call& call) {
  Value x = call[0];
  const Indices repeats = known_integers(call[1]);
  require(Index(repeats.size()) == x.rank(), "expected a count for each axis.");
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    const Value single = unsqueeze(x, axis);
    x = merge_axes(broadcast_to(single, with_extent(single.shape(), axis, repeats[axis])), axis,
                   axis + 2);
  }
  return x;
}

Results triangle(const Call& call) {
  const Value row = positions(call.builder, call[0].extent(-2), 0, 2);
  const Value diagonal = positions(call.builder, call[0].extent(-1)) - row;
  const Value limit = call.optional(1) ? call[1] : number(row, 0);
  const Value is_kept = call.flag("upper", true) ? apply(Function::less_or_equal, limit, diagonal)
                                                 : apply(Function::less_or_equal, diagonal, limit);
  return select(is_kept, call[0], number(call[0], 0));
}

Results reverse_sequence(const Call& call) {
  const Value x = call[0];
  const int time = normalize_axis(call.integer("time_axis", 0), x.rank());
  const int batch = normalize_axis(call.integer("batch_axis", 1), x.rank());
  const Index steps = x.extent(time);
  require(time != batch && call[1].shape() == Shape{x.extent(batch)},
          "expected a length for each sequence.");
  if (call[1].is_constant() && known_integers(call[1]) == Indices(x.extent(batch), steps)) {
    return slice(x, time, steps - 1, steps, -1);
  }
  const Value lengths = arrange(call[1], with_extent(Indices(x.rank(), -1), batch, 0),
                                with_extent(Shape(x.rank(), 1), batch, x.extent(batch)));
  const Value step = positions(call.builder, steps, time, x.rank());
  const Value mirrored = lengths - step + -1.0;
  return lookup(x, time, select(apply(Function::less, step, lengths), mirrored, step));
}

}  // namespace

Operators indexing_operators() {
  using C = const Call&;
  return {
      {"Concat", "axis", [](C c) -> Results { return concatenate(c.all(), c.axis()); }},
      {"Gather", "axis", [](C c) -> Results { return take(c[0], c.axis(0), c[1]); }},
      {"GatherElements", "axis", gather_elements},
      {"GatherND", "batch_dims=0",
       [](C c) -> Results {
         const Value places = flat_positions(c[0], c[1]);
         return take(merge_axes(c[0], 0, static_cast<int>(c[1].extent(-1))), 0, places);
       }},
      {"Pad", "mode=constant|reflect|edge|wrap pads value", pad},
      {"ReverseSequence", "batch_axis time_axis", reverse_sequence},
      {"ScatterElements", "axis reduction=none|add|mul|max|min", scatter_elements},
      {"ScatterND", "reduction=none|add|mul|max|min", scatter_nd},
      {"Slice", "starts ends axes", slices},
      {"Split", "axis split num_outputs", split},
      {"Tile", "", tile},
      {"Trilu", "upper", triangle},
  };
}

}  // namespace viewbridge::network::onnx
