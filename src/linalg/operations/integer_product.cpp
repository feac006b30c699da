#include "linalg/operations/integer_product.hpp"

#include <algorithm>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "linalg/run_program.hpp"

namespace viewbridge::linalg {
namespace {

static_assert(int{IntegerStack::is_signed} == VB_INT && int{IntegerStack::is_bool} == VB_BOOL);

IntegerStack integers_in(const vb_array& array) {
  IntegerStack integers{array.data, array.dtype.kind, array.dtype.itemsize, array.rank - 2, {}, {}};
  std::copy_n(array.extents, array.rank, integers.extents);
  std::copy_n(array.strides, array.rank, integers.strides);
  return integers;
}

/// A row-major copy of `input` with 64 bits to an element.
Input widened(Engine& engine, const Input& input) {
  core::in_operation(input.name, [&] { core::require_natural_alignment(input.array); });
  Input wide = input;
  wide.array = core::describe_shape({VB_UINT, 8}, input.array.rank, input.array.extents);
  wide.array.data = engine.allocate(core::bytes_in(wide.array));
  run(engine, Type::int32, {Batch({&input}).count, input.columns(), input.rows()},
      Widen{integers_in(wide.array), integers_in(input.array)});
  return wide;
}

/// The product's shape, without the axes that vectors have gained.
vb_array without_added_axes(const vb_array& product, const Input& a, const Input& b) {
  core::Axes extents{};
  int rank = product.rank - 2;
  std::copy_n(product.extents, rank, extents.begin());
  if (!a.is_vector) extents.at(rank++) = a.rows();
  if (!b.is_vector) extents.at(rank++) = b.columns();
  return core::describe_shape(product.dtype, rank, extents.data());
}

}  // namespace

void multiply_integers(Caller& caller, const Input& a, const Input& b, vb_dtype dtype) {
  const Batch batch({&a, &b});
  vb_array shape = batch.broadcast(a);
  shape.extents[shape.rank - 1] = b.columns();
  vb_array product = core::describe_shape(dtype, shape.rank, shape.extents);
  vb_array result = without_added_axes(product, a, b);

  Engine& engine = caller.engine();
  const vb_array* out = caller.out(0);
  if (out != nullptr) core::in_operation("out", [&] { core::require_alike(result, *out); });
  product.data =
      out != nullptr ? engine.allocate(core::bytes_in(result)) : caller.make_result(0, result);
  if (core::element_count(product) == 0) return;

  // A CPU runs down one column of `b`, and a GPU's threads read across one of its rows together.
  const Input left = widened(engine, a);
  const Input right =
      engine.is_gpu ? widened(engine, b) : widened(engine, b.transposed()).transposed();
  run(engine, Type::int32, {batch.count, b.columns(), a.rows()},
      IntegerProduct{integers_in(product), integers_in(batch.broadcast(left)),
                     integers_in(batch.broadcast(right)), a.columns()});
  result.data = product.data;
  if (out != nullptr) engine.copy(*out, result);
}

}  // namespace viewbridge::linalg
