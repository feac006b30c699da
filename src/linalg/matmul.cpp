#include "linalg/operations.hpp"
#include "linalg/steps.hpp"

namespace viewbridge::linalg {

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
  Call call(caller, {&a, &b});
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
