#include "network/graph/scatter_sum.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "network/graph/algebra.hpp"

namespace viewbridge::network {
namespace {

/// Up to this many slices are added one by one, which fuses, and needs no copy of them.
constexpr Index most_separate_terms = 8;
/// Comparing each index with each place of a longer table would be slower than a sort.
constexpr Index longest_compared_table = 256;

/// `sources` has `count` runs of slices, which are added.
Value sum_of_runs(Value x, int axis, const Indices& sources, Index count) {
  const Index length = static_cast<Index>(sources.size()) / count;
  if (count > most_separate_terms) {
    const Value runs = reshape_axes(gather({x}, axis, sources), axis, axis + 1, {count, length});
    return squeeze(reduce_axes(Function::add, runs, {axis}), axis);
  }
  Value sum;
  for (auto first = sources.begin(); first != sources.end(); first += length) {
    const Value run = gather({x}, axis, Indices(first, first + length));
    sum = sum ? apply(Function::add, sum, run) : run;
  }
  return sum;
}

Value counting_to(Value like, Index count) {
  like.builder().charge(count * 8);
  return like.builder().integers({count}, sequence(count));
}

Value looked_up_last(Value table, Value indices) {
  const int rank = std::max(table.rank(), indices.rank());
  return lookup(with_rank(table, rank), rank - 1, with_rank(indices, rank));
}

/// Batcher's bitonic network along the last axis, whose extent is a power of two.
Value sorted_last(Value keys) {
  const Shape shape = keys.shape();
  const int last = keys.rank() - 1;
  for (Index merged = 1; merged < shape.back(); merged *= 2) {
    for (Index gap = merged; gap >= 1; gap /= 2) {
      const Value pairs = reshape_axes(keys, last, keys.rank(), {shape.back() / (2 * gap), 2, gap});
      const Value low = slice(pairs, -2, 0, 1);
      Value high = slice(pairs, -2, 1, 1);
      // A rising run and a falling one leave two halves that the smaller gaps can sort.
      if (gap == merged) high = slice(high, -1, gap - 1, gap, -1);
      const Value smaller = apply(Function::minimum, low, high);
      keys = concatenate({smaller, apply(Function::maximum, low, high)}, -2);
    }
  }
  return reshape(keys, shape);
}

/// In these two, the last axis of `terms` and `targets` becomes one of `extent` sums.
Value sum_by_comparing(Value terms, Value targets, Index extent) {
  const Value places = unsqueeze(counting_to(terms, extent), 1);
  const Value matches = apply(Function::equal, unsqueeze(targets, -2), places);
  const Value chosen = select(matches, unsqueeze(terms, -2), number(terms, 0));
  return squeeze(reduce_axes(Function::add, chosen, {-1}), -1);
}

/// Sorts the terms by target, sums each run of equal targets, and searches for the end of each.
Value sum_by_sorting(Value terms, Value targets, Index extent) {
  const int last = terms.rank() - 1;
  const Index count = terms.extent(last);
  Index padded = 1;
  while (padded < count) padded *= 2;
  const auto radix = static_cast<double>(padded);
  const Value beyond = number(targets, static_cast<double>(extent));
  const Value all = take_or_fill(targets, last, sequence(padded), beyond);
  const Value keys = sorted_last(all * radix + counting_to(terms, padded));
  const Value owners = keys / radix;

  const Value used = slice(owners, last, 0, count);
  Value sums = lookup(terms, last, apply(Function::remainder, slice(keys, last, 0, count), radix));
  for (Index gap = 1; gap < count; gap *= 2) {
    const auto earlier = [&](Value x) { return slice(x, last, 0, count - gap); };
    const auto later = [&](Value x) { return slice(x, last, gap, count - gap); };
    const Value is_same = apply(Function::equal, earlier(used), later(used));
    const Value carried = select(is_same, earlier(sums), number(sums, 0));
    const Value longer = apply(Function::add, later(sums), carried);
    sums = concatenate({slice(sums, last, 0, gap), longer}, last);
  }

  const Value places = counting_to(terms, extent);
  Value ends = number(places, 0);
  for (Index step = padded / 2; step >= 1; step /= 2) {
    const Value further = ends + static_cast<double>(step);
    const Value owner = looked_up_last(owners, further);
    ends = select(apply(Function::less_or_equal, owner, places), further, ends);
  }
  const Value has_terms = apply(Function::equal, looked_up_last(owners, ends), places);
  return select(has_terms, looked_up_last(sums, ends), number(sums, 0));
}

}  // namespace

Value scatter_sum(const Values& parts, int axis, const Indices& targets, Index extent) {
  parts[0].builder().charge(8 * (extent + static_cast<Index>(targets.size())));
  // The slices that go to target t are `sources[starts[t]]` and those after it.
  Indices starts(extent + 1);
  for (const Index target : targets) ++starts[target + 1];
  const bool has_repeats = *std::max_element(starts.begin(), starts.end()) > 1;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Indices sources(targets.size());
  Indices next = starts;
  for (std::size_t source = 0; source < targets.size(); ++source)
    sources[next[targets[source]]++] = static_cast<Index>(source);

  // Targets with equally many terms are summed together, so that nothing is padded.
  std::map<Index, Indices> targets_by_count;
  for (Index target = 0; target < extent; ++target)
    targets_by_count[starts[target + 1] - starts[target]].push_back(target);
  const Indices untouched = std::move(targets_by_count[0]);
  targets_by_count.erase(0);

  Values sums = has_repeats ? Values() : parts;
  const Value joined = has_repeats ? concatenate(parts, axis) : Value();
  Indices chosen(extent);
  Index filled_slices = 0;
  for (const auto& [count, members] : targets_by_count) {
    for (const Index target : members) {
      chosen[target] = has_repeats ? filled_slices : sources[starts[target]];
      ++filled_slices;
    }
    if (!has_repeats) continue;
    Indices runs;
    for (Index run = 0; run < count; ++run) {
      for (const Index target : members) runs.push_back(sources[starts[target] + run]);
    }
    sums.push_back(sum_of_runs(joined, axis, runs, count));
  }
  for (const Index target : untouched) chosen[target] = filled_slices;
  if (!untouched.empty()) sums.push_back(filled(sums[0], with_extent(sums[0].shape(), axis, 1), 0));
  return gather(sums, axis, std::move(chosen));
}

Value lookup_sum(Value terms, int axis, Value indices, const Shape& table) {
  const Index extent = table[axis];
  // This refuses an index out of range, and counts a negative one from the end.
  Value targets = looked_up_last(counting_to(terms, extent), indices);

  // The axes that the table was broadcast along are summed too, so they join `axis` at the end.
  Indices order;
  Indices summed;
  Shape spread = targets.shape();
  for (int other = 0; other < terms.rank(); ++other) {
    const bool is_summed = other == axis || table[other] != terms.extent(other);
    (is_summed ? summed : order).push_back(other);
    if (is_summed) spread[other] = terms.extent(other);
  }
  Indices back(table.size(), -1);
  const auto kept = static_cast<int>(order.size());
  for (int place = 0; place < kept; ++place) back[order[place]] = place;
  back[axis] = kept;
  order.insert(order.end(), summed.begin(), summed.end());
  const auto in_line = [&](Value x) { return merge_axes(transpose(x, order), kept, x.rank()); };
  targets = in_line(broadcast_to(targets, spread));
  const auto sum = extent <= longest_compared_table ? sum_by_comparing : sum_by_sorting;
  return arrange(sum(in_line(terms), targets, extent), back, table);
}

}  // namespace viewbridge::network
