// Convolutions and pooling. The windows are views of the padded input, so nothing is unfolded.
#include <algorithm>
#include <utility>

#include "network/graph/limits.hpp"
#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

/// How the windows lie along one axis.
struct Window {
  Index kernel;
  Index stride;
  Index dilation;
  Index before;
  Index after;
  Index count = 0;
  /// The distance between the input's elements, with filler between them.
  Index spacing = 1;

  Index reach() const { return (kernel - 1) * dilation + 1; }
};

using Windows = std::vector<Window>;

Indices checked_list(const Indices& list, std::size_t count, Index lowest) {
  const auto is_in_range = [&](Index item) { return item >= lowest && item <= limits::elements; };
  require(list.size() == count && std::all_of(list.begin(), list.end(), is_in_range),
          "expected a kernel extent, a stride, a dilation and two pads for each spatial axis, all "
          "in range.");
  return list;
}

Windows stated_windows(const Call& call, const Shape& kernel) {
  require(call[0].rank() >= 3, "expected rows, channels and at least one spatial axis.");
  const std::size_t rank = call[0].rank() - 2;
  checked_list(kernel, rank, 1);
  const Indices strides = checked_list(call.integers("strides", Indices(rank, 1)), rank, 1);
  const Indices dilations = checked_list(call.integers("dilations", Indices(rank, 1)), rank, 1);
  const Indices pads = checked_list(call.integers("pads", Indices(2 * rank, 0)), 2 * rank, 0);
  Windows windows;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    windows.push_back(
        {kernel[axis], strides[axis], dilations[axis], pads[axis], pads[rank + axis]});
  }
  return windows;
}

bool keeps_size(const Call& call) { return call.text("auto_pad", "").rfind("SAME", 0) == 0; }

void share_padding(const Call& call, Window& window, Index padding) {
  const Index half = padding >= 0 ? padding / 2 : (padding - 1) / 2;
  window.before = call.text("auto_pad", "") == "SAME_UPPER" ? half : padding - half;
  window.after = padding - window.before;
}

Windows forward_windows(const Call& call, const Shape& kernel) {
  Windows windows = stated_windows(call, kernel);
  const bool rounds_up = call.flag("ceil_mode") && call.text("auto_pad", "NOTSET") == "NOTSET";
  Index axis = 2;
  for (Window& window : windows) {
    const Index extent = call[0].extent(axis++);
    if (keeps_size(call)) {
      const Index last = (extent - 1) / window.stride * window.stride;
      share_padding(call, window, std::max<Index>(last + window.reach() - extent, 0));
    }
    const Index room = extent + window.before + window.after - window.reach() +
                       (rounds_up ? window.stride - 1 : 0);
    require(room >= 0, "expected an input at least as large as the kernel.");
    window.count = room / window.stride + 1;
    if (rounds_up && (window.count - 1) * window.stride >= extent + window.before) --window.count;
  }
  return windows;
}

/// From [rows, channels, spatial...] to [rows, channels, kernel..., windows...].
Value unfold(Value x, const Windows& windows, double filler) {
  const auto rank = static_cast<int>(windows.size());
  for (int axis = 0; axis < rank; ++axis) {
    const Window& window = windows[axis];
    count_of({window.kernel, window.count});
    const Index padded = count_of({(window.count - 1) * window.stride + window.reach()});
    x.builder().charge((padded + window.kernel * window.count) * 8);
    Indices indices = sequence(padded, -window.before);
    for (Index& index : indices) index = index % window.spacing == 0 ? index / window.spacing : -1;
    x = take_or_fill(x, 2 + axis, std::move(indices), number(x, filler));
  }
  for (int axis = rank - 1; axis >= 0; --axis) {
    const Window& window = windows[axis];
    Indices indices;
    for (Index tap = 0; tap < window.kernel; ++tap) {
      for (const Index index : sequence(window.count, tap * window.dilation, window.stride)) {
        indices.push_back(index);
      }
    }
    x = reshape_axes(gather({x}, 2 + axis, indices), 2 + axis, 3 + axis,
                     {window.kernel, window.count});
  }
  Indices order{0, 1};
  for (const Index first : {2, 3}) {
    for (const Index axis : sequence(rank, first, 2)) order.push_back(axis);
  }
  return transpose(x, order);
}

Index group_count(const Call& call) {
  const Index groups = call.integer("group", 1);
  require(groups > 0 && call[0].extent(1) % groups == 0 && call[1].extent(0) % groups == 0,
          "expected a number of groups that divides the channels.");
  return groups;
}

/// `weights` are [groups, outputs of a group, inputs of a group, kernel...].
Value convolve(const Call& call, Value weights, const Windows& windows) {
  const auto rank = static_cast<int>(windows.size());
  const Index groups = weights.extent(0);
  const Value unfolded = unfold(call[0], windows, 0);
  const Shape shape = unfolded.shape();
  const Value taps = merge_axes(unfolded, 2 + rank, 2 + 2 * rank);
  const Value columns =
      reshape_axes(taps, 1, 2 + rank, {groups, count_of(shape, 1, 2 + rank) / groups});
  const Value bias =
      call.optional(2) ? reshape(call[2], {groups, weights.extent(1), 1}) : number(weights, 0);
  const Value sums = product(merge_axes(weights, 2, weights.rank()), columns, bias);
  return reshape_axes(merge_axes(sums, 1, 3), 2, 3, Shape(shape.end() - rank, shape.end()));
}

Shape kernel_of_weights(const Call& call) {
  const Shape shape = call[1].shape();
  require(shape.size() > 2, "expected weights with a spatial axis.");
  Shape kernel(shape.begin() + 2, shape.end());
  require(call.integers("kernel_shape", kernel) == kernel,
          "expected the kernel_shape of the weights.");
  return kernel;
}

Value grouped_weights(const Call& call) {
  return reshape_axes(call[1], 0, 1, {group_count(call), call[1].extent(0) / group_count(call)});
}

Results convolution(const Call& call) {
  return convolve(call, grouped_weights(call), forward_windows(call, kernel_of_weights(call)));
}

/// A convolution of the spread-out input with the mirrored kernel.
Results transposed_convolution(const Call& call) {
  Windows windows = stated_windows(call, kernel_of_weights(call));
  const std::size_t rank = windows.size();
  const Indices extra = checked_list(call.integers("output_padding", Indices(rank, 0)), rank, 0);
  Indices wanted = call.integers("output_shape");
  if (!wanted.empty()) checked_list(wanted, rank, 1);
  Value weights = move_axis(grouped_weights(call), 1, 2);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Window& window = windows[axis];
    const Index extent = call[0].extent(Index(axis) + 2);
    const Index full = (extent - 1) * window.stride + window.reach() + extra[axis];
    if (!wanted.empty()) {
      share_padding(call, window, std::max<Index>(full - wanted[axis], 0));
    } else if (keeps_size(call)) {
      share_padding(call, window, full - extent * window.stride);
    }
    window.count = wanted.empty() ? full - window.before - window.after : wanted[axis];
    window.before = window.reach() - 1 - window.before;
    window.spacing = std::exchange(window.stride, 1);
    weights = slice(weights, int(axis) + 3, window.kernel - 1, window.kernel, -1);
  }
  return convolve(call, weights, windows);
}

Value pool(Function function, Value x, const Windows& windows, double filler) {
  const Value taps = merge_axes(unfold(x, windows, filler), 2, x.rank());
  return squeeze(reduce_axes(function, taps, {2}, Kink::first), 2);
}

Results max_pool(const Call& call) {
  const Windows windows = forward_windows(call, call.integers("kernel_shape"));
  return pool(Function::maximum, call[0], windows, -math::infinity);
}

Results average_pool(const Call& call) {
  const Windows windows = forward_windows(call, call.integers("kernel_shape"));
  Windows counted = windows;
  Shape shape{1, 1};
  for (Window& window : counted) {
    if (window.dilation > 1 && call.flag("ceil_mode") && call.flag("count_include_pad")) {
      throw Unsupported(
          "expected no dilations together with ceil_mode and count_include_pad, on whose result "
          "ONNX and ONNX Runtime disagree. Pad the input yourself.");
    }
    shape.push_back(call[0].extent(Index(shape.size())));
    if (call.flag("count_include_pad"))
      shape.back() += std::exchange(window.before, 0) + window.after;
  }
  const Value sums = pool(Function::add, call[0], windows, 0);
  return sums / pool(Function::add, filled(sums, shape, 1), counted, 0);
}

}  // namespace

#define VIEWBRIDGE_WINDOW \
  "auto_pad=NOTSET|VALID|SAME_UPPER|SAME_LOWER dilations kernel_shape pads strides "

Operators window_operators() {
  return {
      {"AveragePool", VIEWBRIDGE_WINDOW "ceil_mode count_include_pad", average_pool},
      {"Conv", VIEWBRIDGE_WINDOW "group", convolution},
      {"ConvTranspose", VIEWBRIDGE_WINDOW "group output_padding output_shape",
       transposed_convolution},
      {"MaxPool", VIEWBRIDGE_WINDOW "ceil_mode storage_order", max_pool},
  };
}

}  // namespace viewbridge::network::onnx
