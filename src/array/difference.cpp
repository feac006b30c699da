#include "array/difference.hpp"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <limits>

#include "array/dtype.hpp"

namespace viewbridge::core {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

double gap(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? a - b : infinity;
}

constexpr double float_rounding = 1e-7;

/// Whether a value marks a missing one, by the conventions of netCDF and the climate models.
bool is_fill_value(double value) {
  constexpr std::array<double, 8> sizes{1e20, 1e30, 1e33, 1e34, 1e35, 1e36, 9.96921e36, FLT_MAX};
  const double size = std::abs(value);
  if (size < sizes[0]) return value == -999 || value == -9999;
  return size == DBL_MAX || std::any_of(sizes.begin(), sizes.end(), [&](double one) {
           return size == one || size == static_cast<float>(one);
         });
}

/// A double cannot tell large neighbours apart.
template <class Integer>
double exact_gap(const vb_array& a, const vb_array& b, std::int64_t index) {
  const Integer ours = static_cast<const Integer*>(a.data)[index];
  const Integer theirs = static_cast<const Integer*>(b.data)[index];
  const auto size = static_cast<double>(static_cast<std::uint64_t>(std::max(ours, theirs)) -
                                        static_cast<std::uint64_t>(std::min(ours, theirs)));
  return ours < theirs ? -size : size;
}

/// Sums of the distances from the first number, which keep their digits beside a large mean.
class ShiftedSums {
 public:
  void add(Number number) {
    if (count_++ == 0) first_ = number;
    const Number shifted = number - first_;
    sum_ = {sum_.real + shifted.real, sum_.imaginary + shifted.imaginary};
    squares_ += shifted.squared();
  }

  Spread spread() const {
    const auto count = static_cast<double>(std::max<std::int64_t>(count_, 1));
    return {count_,
            {first_.real + (sum_.real / count), first_.imaginary + (sum_.imaginary / count)},
            std::max(squares_ - (sum_.squared() / count), 0.0)};
  }

 private:
  std::int64_t count_ = 0;
  Number first_{0};
  Number sum_{0};
  double squares_ = 0;
};

struct LevelSums {
  Difference found;
  ShiftedSums signal;
  std::int64_t worst = 0;  // in row-major order
};

class Measurer {
 public:
  Measurer(const Comparison& arrays, std::optional<Tolerance> tolerance)
      : arrays_(arrays), tolerance_(tolerance.value_or(Tolerance{0, infinity})) {
    const std::uint16_t kind = arrays.expected.dtype.kind;
    if (kind == VB_INT || kind == VB_UINT || kind == VB_BOOL) tolerance_.relative = 0;
  }

  void add(std::int64_t index, LevelSums& sums) const {
    const Number ours = read_actual_(arrays_.actual.data, index);
    const Number theirs = read_expected_(arrays_.expected.data, index);
    Number error{gap(ours.real, theirs.real), gap(ours.imaginary, theirs.imaginary)};
    if (are_signed_) error = {exact_gap<std::int64_t>(arrays_.actual, arrays_.expected, index)};
    if (are_unsigned_) error = {exact_gap<std::uint64_t>(arrays_.actual, arrays_.expected, index)};
    Difference& found = sums.found;
    // An integer that equals the mark may be the right answer.
    const bool may_be_mark = !ours.is_finite() || (is_whole_ && error.real != 0);
    if (arrays_.was_marked && may_be_mark && mark_.is_at(arrays_.actual.data, index)) {
      ++found.unwritten;
      error = {infinity};
    }
    const double distance = error.magnitude();
    const double size = theirs.is_finite() ? theirs.magnitude() : 0;
    // A land mask would pass for skill, and its fill value for the field's scale.
    if (distance <= float_rounding * size && (!theirs.is_finite() || is_fill_value(theirs.real)))
      return;
    const double allowed = tolerance_.absolute + (size != 0 ? tolerance_.relative * size : 0);
    found.outside += distance > allowed || distance == infinity ? 1 : 0;
    if (found.count++ == 0 || distance > found.max_error) {
      found.max_error = distance;
      found.worst.value = ours.real;
      found.worst.expected = theirs.real;
      sums.worst = index;
    }
    found.error_sum += error.real;
    found.squared_error += distance * distance;
    found.squared_value += size * size;
    const vb_array* const before = arrays_.before;
    const Number signal = before != nullptr ? theirs - read_expected_(before->data, index) : theirs;
    if (signal.is_finite()) sums.signal.add(signal);
  }

 private:
  bool both_are(vb_dtype dtype) const {
    return same_dtype(arrays_.actual.dtype, dtype) && same_dtype(arrays_.expected.dtype, dtype);
  }

  const Comparison& arrays_;
  Tolerance tolerance_;
  NumberReader read_actual_ = reader_for(arrays_.actual.dtype);
  NumberReader read_expected_ = reader_for(arrays_.expected.dtype);
  UnwrittenMark mark_{arrays_.actual.dtype};
  bool is_whole_ = read_actual_(mark_.bytes.data(), 0).is_finite();
  bool are_signed_ = both_are({VB_INT, 8});
  bool are_unsigned_ = both_are({VB_UINT, 8});
};

}  // namespace

void Spread::add(const Spread& other) {
  if (other.count == 0) return;
  if (count == 0) {
    *this = other;
    return;
  }
  const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  const Number step = other.mean - mean;
  squares += other.squares + (step.squared() * share * static_cast<double>(count));
  mean = {mean.real + (step.real * share), mean.imaginary + (step.imaginary * share)};
  count += other.count;
}

void Difference::add(const Difference& other) {
  if (other.count != 0 && (count == 0 || other.max_error > max_error)) {
    max_error = other.max_error;
    worst = other.worst;
  }
  count += other.count;
  unwritten += other.unwritten;
  outside += other.outside;
  error_sum += other.error_sum;
  squared_error += other.squared_error;
  squared_value += other.squared_value;
  signal.add(other.signal);
}

std::vector<Difference> differences(const Comparison& arrays, std::optional<Tolerance> tolerance,
                                    int axis) {
  const vb_array& expected = arrays.expected;
  const std::int64_t count = element_count(expected);
  // An empty array may claim any number of levels.
  if (count == 0) return {};
  std::vector<LevelSums> levels(axis == VB_ANY ? 1 : expected.extents[axis]);
  std::int64_t run = 1;
  for (int inner = axis + 1; inner < expected.rank; ++inner) run *= expected.extents[inner];
  const Measurer measurer(arrays, tolerance);
  for (std::int64_t index = 0; index < count;) {
    for (LevelSums& level : levels) {
      for (const std::int64_t end = index + run; index < end; ++index) measurer.add(index, level);
    }
  }
  std::vector<Difference> all;
  for (const LevelSums& level : levels) {
    Difference& found = all.emplace_back(level.found);
    found.signal = level.signal.spread();
    found.worst.axes = expected.rank;
    found.worst.index = index_at(expected, level.worst);
  }
  return all;
}

std::optional<std::int64_t> find_non_finite(const vb_array& array, const vb_array* before) {
  const NumberReader read = reader_for(array.dtype);
  const std::int64_t count = element_count(array);
  for (std::int64_t index = 0; index < count; ++index) {
    if (read(array.data, index).is_finite()) continue;
    if (before == nullptr || read(before->data, index).is_finite()) return index;
  }
  return std::nullopt;
}

}  // namespace viewbridge::core
