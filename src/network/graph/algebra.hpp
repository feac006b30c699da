// NumPy's everyday operations, written with the primitives.
#pragma once

#include "network/graph/builder.hpp"

namespace viewbridge::network {

/// A constant of rank 0, with the type of `like`.
Value number(Value like, double value);
Value filled(Value like, const Shape& shape, double value);

Value apply(Function function, Value x);
Value apply(Function function, Value a, Value b);
Value apply(Function function, Value a, double b);
Value rectify(Value x);
/// The maximum or the minimum with a limit. As in PyTorch, a constant one has no slope at it.
Value clamp(Function function, Value x, Value limit);
/// `condition` may have another type.
Value select(Value condition, Value chosen, Value otherwise);

/// A constant that is added to a product with no bias becomes its bias.
Value operator+(Value a, Value b);
inline Value operator-(Value a, Value b) { return apply(Function::subtract, a, b); }
inline Value operator*(Value a, Value b) { return apply(Function::multiply, a, b); }
inline Value operator/(Value a, Value b) { return apply(Function::divide, a, b); }
inline Value operator-(Value x) { return apply(Function::negate, x); }
inline Value operator+(Value a, double b) { return apply(Function::add, a, b); }
inline Value operator*(Value a, double b) { return apply(Function::multiply, a, b); }
inline Value operator/(Value a, double b) { return apply(Function::divide, a, b); }
inline Value operator-(double a, Value b) { return number(b, a) - b; }
inline Value operator/(double a, Value b) { return number(b, a) / b; }

Value transpose(Value x, const Indices& axes);
Value move_axis(Value x, int from, int to);
Value squeeze(Value x, int axis);
Value unsqueeze(Value x, int axis);
Value broadcast_to(Value x, const Shape& shape);
/// Replaces the axes from `first` to just before `end` with `extents`.
Value reshape_axes(Value x, int first, int end, const Shape& extents);
Value merge_axes(Value x, int first, int end);

Value slice(Value x, int axis, Index first, Index count, Index step = 1);
/// One slice, without the axis.
Value pick(Value x, int axis, Index index);
Value concatenate(const Values& parts, int axis);
Value stack(Values parts, int axis);
/// An index outside the axis gives `filler`, which has one element.
Value take_or_fill(Value x, int axis, Indices indices, Value filler);

/// Keeps the axes, with extent 1. `function` is add, multiply, maximum or minimum. `ties`
/// is `joint` or `first`.
Value reduce_axes(Function function, Value x, Indices axes, Kink ties = Kink::joint);
Value mean(Value x, const Indices& axes);

/// Of operands with at least two axes.
Value matmul(Value left, Value right);

}  // namespace viewbridge::network
