// Reductions, and the normalizations that are made of them.
#include <algorithm>

#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

Indices axes_from(int first, Value x) { return sequence(std::max(x.rank() - first, 0), first); }

Value total(Value x, const Indices& axes) { return reduce_axes(Function::add, x, axes); }
Value largest(Value x, const Indices& axes) { return reduce_axes(Function::maximum, x, axes); }
Value least(Value x, const Indices& axes) { return reduce_axes(Function::minimum, x, axes); }
Value multiplied(Value x, const Indices& axes) { return reduce_axes(Function::multiply, x, axes); }
Value squares(Value x, const Indices& axes) { return total(x * x, axes); }
Value norm_1(Value x, const Indices& axes) { return total(apply(Function::abs, x), axes); }
Value norm_2(Value x, const Indices& axes) {
  return with_kink(Kink::norm, apply(Function::sqrt, squares(x, axes)));
}
Value log_sum(Value x, const Indices& axes) { return apply(Function::log, total(x, axes)); }

Value log_sum_exp(Value x, const Indices& axes) {
  const Value top = largest(x, axes);
  const Value is_finite = apply(Function::less, apply(Function::abs, top), math::infinity);
  const Value shift = with_kink(Kink::flat, select(is_finite, top, number(x, 0)));
  return log_sum(apply(Function::exp, x - shift), axes) + shift;
}

Value without_axes(const Call& call, Value x, Indices axes) {
  if (call.flag("keepdims", true)) return x;
  for (Index& axis : axes) axis = normalize_axis(axis, x.rank());
  std::sort(axes.rbegin(), axes.rend());
  for (const Index axis : axes) x = squeeze(x, static_cast<int>(axis));
  return x;
}

template <Value (*combine)(Value, const Indices&)>
Results reduction(const Call& call) {
  Indices axes = call.list(1, "axes");
  if (axes.empty() && !call.flag("noop_with_empty_axes")) axes = axes_from(0, call[0]);
  Value result = combine(call[0], axes);
  if (call.element(0) == Element::boolean) {  // of no elements, the extremes are infinite
    result = apply(Function::less, number(result, 0), result);
  }
  return without_axes(call, result, axes);
}

/// As in NumPy, a NaN wins.
template <Value (*extreme)(Value, const Indices&)>
Results position_of(const Call& call) {
  const Value x = call[0];
  const int axis = call.axis(0);
  const Index extent = x.extent(axis);
  call.builder.charge(extent * 8);
  const Value places =
      call.builder.integers(with_extent(Shape(x.rank(), 1), axis, extent), sequence(extent));
  const Value is_extreme = apply(Function::equal, x, extreme(x, {axis}));
  const Value wins = is_extreme + (1 - apply(Function::equal, x, x));
  const bool takes_last = call.flag("select_last_index");
  const Value winners = select(wins, places, number(places, takes_last ? -1 : double(extent)));
  return without_axes(call, (takes_last ? largest : least)(winners, {axis}), {axis});
}

Results cumulative_sum(const Call& call) {
  const int axis = normalize_axis(known_integer(call[1]), call[0].rank());
  const Index extent = call[0].extent(axis);
  const auto directed = [&](Value x) {
    return call.flag("reverse") ? slice(x, axis, extent - 1, extent, -1) : x;
  };
  const Value sums = scan(Function::add, directed(call[0]), axis);
  if (!call.flag("exclusive")) return directed(sums);
  return directed(take_or_fill(sums, axis, sequence(extent, -1), number(sums, 0)));
}

template <bool takes_log>
Results softmax(const Call& call) {
  const Value x = call[0];
  const Indices axes = call.opset < 13 ? axes_from(call.axis(1), x) : Indices{call.axis(-1)};
  const Value shifted = x - with_kink(Kink::flat, largest(x, axes));  // it cancels
  const Value powers = apply(Function::exp, shifted);
  return takes_log ? shifted - log_sum(powers, axes) : powers / total(powers, axes);
}

Value inverse_deviation(const Call& call, Value variance) {
  return 1 / apply(Function::sqrt, variance + call.real("epsilon", 1e-5F));
}

struct Standardized {
  Value values;
  Value mean;
  Value variance;
};

Standardized standardize(const Call& call, Value x, const Indices& axes) {
  const Value centre = mean(x, axes);
  const Value deviations = x - centre;
  const Value variance = mean(deviations * deviations, axes);
  return {deviations * inverse_deviation(call, variance), centre, variance};
}

/// Input `position`, which has a value for each channel of the first.
Value by_channel(const Call& call, std::size_t position) {
  const Value x = call[0];
  require(call[position].rank() == 1, "expected a value for each channel.");
  if (x.rank() == 1) return convert(call[position], x.type());
  return arrange(convert(call[position], x.type()), with_extent(Indices(x.rank(), -1), 1, 0),
                 with_extent(Shape(x.rank(), 1), 1, x.extent(1)));
}

Value scale_channels(const Call& call, Value x) {
  const Value scaled = x * by_channel(call, 1);
  return scaled + by_channel(call, 2);
}

Results batch_normalization(const Call& call) {
  const Value x = call[0];
  require(x.rank() >= 1, "expected data with an axis.");
  if (!call.flag("training_mode")) {
    const Value deviations = x - by_channel(call, 3);
    return scale_channels(call, deviations * inverse_deviation(call, by_channel(call, 4)));
  }
  Indices axes = axes_from(2, x);
  // InstanceNorm is exported with its rows among the channels, behind an axis of extent 1.
  axes.push_back(0);
  const Standardized batch = standardize(call, x, axes);
  const double momentum = call.real("momentum", 0.9F);
  const auto running = [&](Value old, Value present) {
    return old * momentum + convert(reshape(present, old.shape()), old.type()) * (1 - momentum);
  };
  return {scale_channels(call, batch.values), running(call[3], batch.mean),
          running(call[4], batch.variance)};
}

Results instance_normalization(const Call& call) {
  require(call[0].rank() >= 2, "expected data with channels.");
  return scale_channels(call, standardize(call, call[0], axes_from(2, call[0])).values);
}

Results group_normalization(const Call& call) {
  const Index groups = call.integer("num_groups");
  require(groups > 0, "expected at least one group.");
  const Value x = reshape_axes(call[0], 1, 2, {groups, call[0].extent(1) / groups});
  return scale_channels(call, merge_axes(standardize(call, x, axes_from(2, x)).values, 1, 3));
}

/// float64 keeps its precision, whatever `stash_type` says, as it does in PyTorch.
Results layer_normalization(const Call& call) {
  const Standardized row = standardize(call, call[0], axes_from(call.axis(-1), call[0]));
  const Value scaled = row.values * call[1];
  const Type stash = type_of(Element{call.integer("stash_type", 1)});
  return {call.optional(2) ? scaled + call[2] : scaled, convert(row.mean, stash),
          convert(inverse_deviation(call, row.variance), stash)};
}

Results rms_normalization(const Call& call) {
  const Value x = call[0];
  return x * inverse_deviation(call, mean(x * x, axes_from(call.axis(-1), x))) * call[1];
}

}  // namespace

Operators reduction_operators() {
  using C = const Call&;
  constexpr std::string_view reduces = "axes keepdims noop_with_empty_axes";
  return {
      {"ArgMax", "axis keepdims select_last_index", position_of<largest>},
      {"ArgMin", "axis keepdims select_last_index", position_of<least>},
      {"BatchNormalization", "epsilon momentum training_mode spatial=1", batch_normalization},
      {"CumSum", "exclusive reverse", cumulative_sum},
      {"GlobalAveragePool", "", [](C c) -> Results { return mean(c[0], axes_from(2, c[0])); }},
      {"GlobalMaxPool", "",
       [](C c) -> Results {
         return reduce_axes(Function::maximum, c[0], axes_from(2, c[0]), Kink::first);
       }},
      {"GroupNormalization", "epsilon num_groups stash_type=1|11", group_normalization, 21},
      {"InstanceNormalization", "epsilon", instance_normalization},
      {"LayerNormalization", "axis epsilon stash_type=1|11", layer_normalization},
      {"LogSoftmax", "axis", softmax<true>},
      {"RMSNormalization", "axis epsilon stash_type=1|11", rms_normalization},
      {"ReduceL1", reduces, reduction<norm_1>},
      {"ReduceL2", reduces, reduction<norm_2>},
      {"ReduceLogSum", reduces, reduction<log_sum>},
      {"ReduceLogSumExp", reduces, reduction<log_sum_exp>},
      {"ReduceMax", reduces, reduction<largest>},
      {"ReduceMean", reduces, reduction<mean>},
      {"ReduceMin", reduces, reduction<least>},
      {"ReduceProd", reduces, reduction<multiplied>},
      {"ReduceSum", reduces, reduction<total>},
      {"ReduceSumSquare", reduces, reduction<squares>},
      {"Softmax", "axis", softmax<false>},
  };
}

}  // namespace viewbridge::network::onnx
