#include "linalg/shapes.hpp"

#include <climits>
#include <utility>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"

namespace viewbridge::linalg {

Input Input::transposed() const {
  Input result = *this;
  std::swap(result.array.extents[array.rank - 2], result.array.extents[array.rank - 1]);
  std::swap(result.array.strides[array.rank - 2], result.array.strides[array.rank - 1]);
  return result;
}

std::string shape_text(const Input& input) {
  const vb_array& array = input.array;
  const std::int64_t length = input.is_vector ? core::element_count(array) : 0;
  return std::string(input.name) + " of shape " +
         (input.is_vector && array.rank == 2
              ? core::tuple_text(&length, 1)
              : core::tuple_text(array.extents, array.rank - (input.is_vector ? 1 : 0)));
}

void require_matrix(const Input& a) {
  if (a.array.rank < 2) {
    throw Error("expected at least two dimensions, got " + shape_text(a) + ". Reshape it.");
  }
  if (std::max(a.rows(), a.columns()) > INT_MAX) {
    throw core::Refusal("expected fewer than 2**31 rows and columns, got " + shape_text(a) +
                        ". Split it.");
  }
}

Index require_square(const Input& a) {
  require_matrix(a);
  if (a.rows() != a.columns()) {
    throw Error("expected the last two dimensions to be square, got " + shape_text(a) + ".");
  }
  return a.rows();
}

void make_column(Input& input) {
  vb_array& array = input.array;
  core::require_supported_rank(array.rank + 1);
  array.extents[array.rank] = 1;
  array.strides[array.rank++] = 0;
  input.is_vector = true;
}

void require_right_side(Input& b, const Input& a) {
  if (b.array.rank == 1) make_column(b);
  require_matrix(b);
  if (b.rows() != a.rows()) {
    throw Error("Incompatible dimensions: expected " + std::to_string(a.rows()) + " rows for " +
                shape_text(a) + ", got " + shape_text(b) +
                ". For a stack of vectors, pass b[..., None].");
  }
}

Type promote(std::initializer_list<const Input*> inputs) {
  bool has_complex = false;
  bool has_double = false;
  for (const Input* input : inputs) {
    const vb_dtype dtype = input->array.dtype;
    if (dtype.kind == VB_BFLOAT || (dtype.kind == VB_FLOAT && dtype.itemsize == 2)) {
      throw core::Refusal(std::string(input->name) + " has dtype " + core::info(dtype).name +
                          ", which is unsupported in linalg. Cast it to float32.");
    }
    has_complex = has_complex || dtype.kind == VB_COMPLEX;
    has_double = has_double || !(core::same_dtype(dtype, dtype_of(Type::float32)) ||
                                 core::same_dtype(dtype, dtype_of(Type::complex64)));
  }
  const Type real = has_double ? Type::float64 : Type::float32;
  return has_complex ? complex_type(real) : real;
}

Batch::Batch(std::initializer_list<const Input*> inputs) {
  for (const Input* input : inputs) rank = std::max(rank, input->array.rank - 2);
  std::fill_n(extents, rank, 1);
  for (const Input* input : inputs) {
    longest_side = std::max({longest_side, input->rows(), input->columns()});
    const int own_rank = input->array.rank - 2;
    for (int axis = 0; axis < own_rank; ++axis) {
      const std::int64_t own = input->array.extents[axis];
      std::int64_t& extent = extents[axis + rank - own_rank];
      if (own != extent && own != 1 && extent != 1) {
        throw Error("expected batch dimensions that broadcast, got " +
                    shape_text(**inputs.begin()) + " and " + shape_text(*input) + ".");
      }
      if (own != 1) extent = own;
    }
  }
  if (rank > 0) count = core::element_count(core::describe_shape({VB_UINT, 1}, rank, extents));
}

vb_array Batch::broadcast(const Input& input) const {
  vb_array array = input.array;
  const int added = rank + 2 - input.array.rank;
  array.rank = rank + 2;
  for (int axis = 0; axis < array.rank; ++axis) {
    const int own = axis - added;
    array.extents[axis] = axis < rank ? extents[axis] : input.array.extents[own];
    array.strides[axis] = own < 0 || input.array.extents[own] == 1 ? 0 : input.array.strides[own];
  }
  return array;
}

std::optional<Matrices> Batch::stack_over(const vb_array& array, Type type) const {
  if (!core::same_dtype(array.dtype, dtype_of(type)) ||
      reinterpret_cast<std::uintptr_t>(array.data) % array.dtype.itemsize != 0) {
    return std::nullopt;
  }
  std::optional<Index> step;
  Index inside = 1;
  for (int depth = 0; depth < rank; ++depth) {
    const int axis = axis_at(depth);
    if (extents[axis] == 1) continue;
    if (!step) step = array.strides[axis];
    if (array.strides[axis] != *step * inside) return std::nullopt;
    inside *= extents[axis];
  }
  return Matrices{{array.data, count, array.extents[rank], array.extents[rank + 1],
                   step.value_or(0), array.strides[rank], array.strides[rank + 1]},
                  type};
}

std::string Batch::position_text(Index matrix) const {
  core::Axes position{};
  for (int depth = 0; depth < rank; ++depth) {
    const int axis = axis_at(depth);
    position[axis] = matrix % extents[axis];
    matrix /= extents[axis];
  }
  return rank == 1 ? std::to_string(position[0]) : core::tuple_text(position.data(), rank);
}

}  // namespace viewbridge::linalg
