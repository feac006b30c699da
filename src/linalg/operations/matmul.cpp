#include <algorithm>
#include <optional>
#include <utility>

#include "linalg/operations/integer_product.hpp"
#include "linalg/operations/operations.hpp"
#include "linalg/operations/steps.hpp"

namespace viewbridge::linalg {
namespace {

bool is_integral(vb_dtype dtype) {
  return dtype.kind == VB_INT || dtype.kind == VB_UINT || dtype.kind == VB_BOOL;
}

/// NumPy's common type, if that is an integer or bool.
std::optional<vb_dtype> common_integer(vb_dtype a, vb_dtype b) {
  if (!is_integral(a) || !is_integral(b)) return std::nullopt;
  if (a.kind == VB_BOOL || b.kind == VB_BOOL) return a.kind == VB_BOOL ? b : a;
  if (a.kind == b.kind) return a.itemsize > b.itemsize ? a : b;
  if (a.kind == VB_UINT) std::swap(a, b);
  if (b.itemsize == 8) return std::nullopt;  // no signed type holds it
  a.itemsize = std::max(a.itemsize, static_cast<decltype(a.itemsize)>(2 * b.itemsize));
  return a;
}

/// Unlike NumPy's solvers, its product stays in single precision for integers that fit it.
Type product_type(const Input& a, const Input& b) {
  const auto fits_single = [](vb_dtype dtype) { return is_integral(dtype) && dtype.itemsize <= 2; };
  if (fits_single(a.array.dtype)) return promote({&b});
  return fits_single(b.array.dtype) ? promote({&a}) : promote({&a, &b});
}

}  // namespace

void matmul(Caller& caller, Input a, Input b) {
  if (a.array.rank == 1) {
    make_column(a);
    a = a.transposed();
  }
  if (b.array.rank == 1) make_column(b);
  require_matrix(a);
  require_matrix(b);
  if (a.columns() != b.rows()) {
    throw Error("expected as many columns in x1 as rows in x2, got " + shape_text(a) + " and " +
                shape_text(b) + ".");
  }
  if (const std::optional<vb_dtype> dtype = common_integer(a.array.dtype, b.array.dtype)) {
    multiply_integers(caller, a, b, *dtype);
    return;
  }
  Call call(caller, product_type(a, b), Batch({&a, &b}));
  const Matrices left = call.operand(a, true);
  const Matrices right = call.operand(b, true);
  if (b.is_vector) {
    const Shape shape = a.is_vector ? Shape::scalar : Shape::vector;
    multiply(call, left, Form::plain, right, Form::plain,
             call.result(0, call.type, shape, a.rows()));
  } else {
    // A row-major product is the product of the transposes, in the other order.
    const Matrices product =
        a.is_vector ? call.result(0, call.type, Shape::vector, b.columns())
                    : call.result(0, call.type, Shape::row_major_matrix, a.rows(), b.columns());
    multiply(call, right, Form::transposed, left, Form::transposed, product);
  }
  call.finish();
}

}  // namespace viewbridge::linalg
