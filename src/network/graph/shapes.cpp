#include "network/graph/shapes.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "network/graph/limits.hpp"

namespace viewbridge::network {

void refuse(const std::string& text) { throw core::Refusal(text); }

std::string shape_text(const Shape& shape) {
  std::string text;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (axis > limits::rank) return "(" + text + ", ...)";
    text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
  }
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

Index count_of(const Shape& shape) {
  if (shape.size() > limits::rank) {
    refuse("expected at most " + std::to_string(limits::rank) + " axes, got " +
           std::to_string(shape.size()) + ".");
  }
  Index bound = 1;  // without the zeros, so that no stride overflows either
  for (const Index extent : shape) {
    if (extent < 0) refuse("expected no negative extent, got " + shape_text(shape) + ".");
    if (extent > limits::elements / bound) {
      refuse("expected at most " + std::to_string(limits::elements) +
             " elements in a value, got the shape " + shape_text(shape) + ".");
    }
    bound *= std::max<Index>(extent, 1);
  }
  return std::count(shape.begin(), shape.end(), 0) == 0 ? bound : 0;
}

Index count_of(const Shape& shape, int first, int end) {
  return count_of(Shape(shape.begin() + first, shape.begin() + end));
}

Indices strides_of(const Shape& shape) {
  Indices strides(shape.size());
  Index stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    strides[axis] = shape[axis] == 1 ? 0 : stride;
  }
  return strides;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape result = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    Index& extent = result[a.size() - b.size() + axis];
    if (extent == 1) extent = b[axis];
    if (b[axis] != extent && b[axis] != 1) {
      refuse("expected shapes that broadcast, got " + shape_text(a) + " and " + shape_text(b) +
             ".");
    }
  }
  return result;
}

int normalize_axis(Index axis, int rank) {
  if (axis < -rank || axis >= rank) {
    refuse("expected one of " + std::to_string(rank) + " axes, got " + std::to_string(axis) + ".");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Index normalize_index(Index index, Index extent) {
  if (index < -extent || index >= extent) {
    refuse("expected an index into " + std::to_string(extent) + " elements, got " +
           std::to_string(index) + ".");
  }
  return index < 0 ? index + extent : index;
}

Shape with_extent(Shape shape, int axis, Index extent) {
  shape[axis] = extent;
  return shape;
}

Indices sequence(Index count, Index first, Index step) {
  Indices numbers(count);
  for (Index position = 0; position < count; ++position)
    numbers[position] = first + position * step;
  return numbers;
}

}  // namespace viewbridge::network
