// Arithmetic on shapes, which refuses what is inconsistent or too large.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "array/errors.hpp"

namespace viewbridge::network {

using Index = std::int64_t;
using Indices = std::vector<Index>;
using Shape = std::vector<Index>;

/// A model that we cannot run, so that no other extents of its inputs are worth trying.
class Unsupported : public core::Refusal {
 public:
  using core::Refusal::Refusal;
};

[[noreturn]] void refuse(const std::string& text);

/// For a fault that needs no values to explain it.
inline void require(bool condition, const char* text) {
  if (!condition) refuse(text);
}

/// "(4, 6)", as Python prints a tuple.
std::string shape_text(const Shape& shape);

/// Refuses a negative extent, and a rank or a size past the limits.
Index count_of(const Shape& shape);

/// Of the axes from `first` to just before `end`.
Index count_of(const Shape& shape, int first, int end);

/// Row-major, and 0 for an extent of 1, so that they broadcast.
Indices strides_of(const Shape& shape);

/// NumPy's rule.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// Counts a negative `axis` from the end.
int normalize_axis(Index axis, int rank);

/// The same for an index along an axis.
Index normalize_index(Index index, Index extent);

Shape with_extent(Shape shape, int axis, Index extent);

/// `count` numbers from `first`.
Indices sequence(Index count, Index first = 0, Index step = 1);

/// Walks over a shape in row-major order.
class Odometer {
 public:
  explicit Odometer(Shape shape) : shape_(std::move(shape)), index_(shape_.size()) {}

  Index operator[](std::size_t axis) const { return index_[axis]; }

  Index offset(const Indices& strides) const {
    Index sum = 0;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) sum += index_[axis] * strides[axis];
    return sum;
  }

  void advance() {
    for (std::size_t axis = shape_.size(); axis-- > 0;) {
      if (++index_[axis] != shape_[axis]) return;
      index_[axis] = 0;
    }
  }

 private:
  Shape shape_;
  Indices index_;
};

}  // namespace viewbridge::network
