// Resize, one axis at a time, as a weighted sum of shifted copies.
#include <algorithm>
#include <cmath>

#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

struct Stretch {
  int axis;
  Index from;
  Index to;
  double scale;
  double region_start = 0;
  double region_end = 1;
};

std::vector<Stretch> stretches_of(const Call& call) {
  const Value x = call[0];
  const Indices axes = call.integers("axes", sequence(x.rank()));
  const auto reals = [&](std::size_t position) {
    return call.optional(position) ? known_reals(call[position]) : std::vector<double>();
  };
  const std::vector<double> sizes = reals(3);
  const std::vector<double> given = sizes.empty() ? reals(2) : sizes;
  const std::vector<double> region = reals(1);
  require(given.size() == axes.size(), "expected a scale or a size for each axis.");
  std::vector<Stretch> stretches;
  double least = math::infinity;
  double largest = 0;
  for (std::size_t which = 0; which < axes.size(); ++which) {
    const int axis = normalize_axis(axes[which], x.rank());
    const auto extent = static_cast<double>(x.extent(axis));
    const double scale = sizes.empty() ? given[which] : given[which] / extent;
    require(scale > 0 && extent > 0, "expected positive scales and extents.");
    const Index size = math::to_integer(sizes.empty() ? extent * scale : sizes[which]);
    stretches.push_back({axis, x.extent(axis), size, scale});
    if (region.size() == 2 * axes.size()) {
      stretches.back().region_start = region[which];
      stretches.back().region_end = region[which + axes.size()];
    }
    least = std::min(least, scale);
    largest = std::max(largest, scale);
  }
  const std::string policy = call.text("keep_aspect_ratio_policy", "stretch");
  if (sizes.empty() || policy == "stretch") return stretches;
  for (Stretch& stretch : stretches) {
    stretch.scale = policy == "not_larger" ? least : largest;
    stretch.to = math::to_integer(stretch.scale * static_cast<double>(stretch.from) + 0.5);
  }
  return stretches;
}

double source_position(const std::string& mode, const Stretch& stretch, double index) {
  const auto from = static_cast<double>(stretch.from);
  const auto to = static_cast<double>(stretch.to);
  if (mode == "asymmetric") return index / stretch.scale;
  if (mode == "align_corners") return to == 1 ? 0 : index * (from - 1) / (to - 1);
  if (mode == "tf_crop_and_resize") {
    const double span = (stretch.region_end - stretch.region_start) * (from - 1);
    return stretch.region_start * (from - 1) + (to == 1 ? span / 2 : index * span / (to - 1));
  }
  if (mode == "pytorch_half_pixel" && to == 1) return 0;
  const double shift =
      mode == "half_pixel_symmetric" ? from / 2 * (1 - to / (stretch.scale * from)) : 0;
  return shift + (index + 0.5) / stretch.scale - 0.5;
}

double nearest(const std::string& mode, double position) {
  if (mode == "floor" || mode == "ceil")
    return mode == "floor" ? std::floor(position) : std::ceil(position);
  return mode == "round_prefer_ceil" ? std::floor(position + 0.5) : std::ceil(position - 0.5);
}

double cubic_weight(double distance, double a) {
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

Value along(Value x, int axis, const std::vector<double>& values) {
  return x.builder().constant(x.type(), with_extent(Shape(x.rank(), 1), axis, Index(values.size())),
                              values);
}

Index clipped_index(const Stretch& stretch, double place) {
  return std::clamp<Index>(math::to_integer(place), 0, stretch.from - 1);
}

Value interpolate(const Call& call, Value x, const Stretch& stretch,
                  const std::vector<double>& positions) {
  require(x.type() != Type::int64, "expected real numbers to interpolate, got integers.");
  const bool is_cubic = call.text("mode", "") == "cubic";
  const bool excludes_outside = call.flag("exclude_outside");
  const double a = call.real("cubic_coeff_a", -0.75F);
  const double squeezed = call.flag("antialias") ? std::min(stretch.scale, 1.0) : 1;
  const Index radius = count_of({math::to_integer(std::ceil((is_cubic ? 2 : 1) / squeezed))});
  const auto weight = [&](double position, Index tap) {
    const double place = std::floor(position) + static_cast<double>(tap);
    if (excludes_outside && (place < 0 || place >= static_cast<double>(stretch.from))) return 0.0;
    const double distance = std::abs(place - position) * squeezed;
    return is_cubic ? cubic_weight(distance, a) : std::max(1 - distance, 0.0);
  };
  call.builder.charge(count_of({radius, stretch.to}) * 16);
  std::vector<double> totals(positions.size());
  for (Index tap = 1 - radius; tap <= radius; ++tap) {
    for (Index index = 0; index < stretch.to; ++index)
      totals[index] += weight(positions[index], tap);
  }
  Value sum;
  for (Index tap = 1 - radius; tap <= radius; ++tap) {
    Indices indices;
    std::vector<double> weights;
    for (Index index = 0; index < stretch.to; ++index) {
      indices.push_back(clipped_index(stretch, std::floor(positions[index]) + double(tap)));
      weights.push_back(totals[index] == 0 ? 0 : weight(positions[index], tap) / totals[index]);
    }
    const Value shifted = gather({x}, stretch.axis, indices);
    const Value term = shifted * along(x, stretch.axis, weights);
    sum = sum ? sum + term : term;
  }
  return sum;
}

Results resize(const Call& call) {
  Value x = call[0];
  const std::string transformation = call.text("coordinate_transformation_mode", "half_pixel");
  const std::string rounding = call.text("nearest_mode", "round_prefer_floor");
  const bool crops = transformation == "tf_crop_and_resize";
  Value is_inside = number(x, 1);
  for (const Stretch& stretch : stretches_of(call)) {
    const bool is_whole = !crops || (stretch.region_start == 0 && stretch.region_end == 1);
    if (stretch.scale == 1 && stretch.to == stretch.from && is_whole) continue;
    call.builder.charge(count_of({stretch.to}) * 24);
    std::vector<double> positions;
    std::vector<double> inside;
    Indices neighbours;
    for (Index index = 0; index < stretch.to; ++index) {
      const double position = source_position(transformation, stretch, static_cast<double>(index));
      positions.push_back(position);
      inside.push_back(position >= 0 && position <= static_cast<double>(stretch.from - 1) ? 1 : 0);
      neighbours.push_back(clipped_index(stretch, nearest(rounding, position)));
    }
    x = call.text("mode", "nearest") == "nearest" || stretch.to == 0
            ? gather({x}, stretch.axis, neighbours)
            : interpolate(call, x, stretch, positions);
    if (crops) is_inside = is_inside * along(x, stretch.axis, inside);
  }
  return crops ? select(is_inside, x, number(x, call.real("extrapolation_value", 0))) : x;
}

}  // namespace

Operators resize_operators() {
  return {{"Resize",
           "antialias axes cubic_coeff_a exclude_outside extrapolation_value "
           "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|"
           "align_corners|asymmetric|tf_crop_and_resize "
           "keep_aspect_ratio_policy=stretch|not_larger|not_smaller mode=nearest|linear|cubic "
           "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil",
           resize, 11}};
}

}  // namespace viewbridge::network::onnx
