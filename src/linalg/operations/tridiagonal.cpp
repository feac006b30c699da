// Tridiagonal systems, which no vendor routine here solves in batches.
#include "array/errors.hpp"
#include "linalg/fused_call.hpp"
#include "linalg/operations/operations.hpp"

namespace viewbridge::linalg {
namespace {

Index length_of(const Input& line) {
  if (line.array.rank == 0) {
    throw Error("expected at least one dimension, got " + shape_text(line) + ". Broadcast it.");
  }
  return line.array.extents[line.array.rank - 1];
}

/// Leaves out the element that would lie outside the matrix, if it is there.
void trim(Input& line, const Input& diagonal, bool at_start) {
  const Index n = length_of(diagonal);
  if (length_of(line) != n && length_of(line) != n - 1) {
    throw Error("expected a last dimension as long as the diagonal's or one shorter, got " +
                shape_text(line) + " for " + shape_text(diagonal) + ".");
  }
  vb_array& array = line.array;
  if (length_of(line) != n || n == 0) return;
  --array.extents[array.rank - 1];
  if (at_start)
    array.data =
        static_cast<char*>(array.data) + (array.strides[array.rank - 1] * array.dtype.itemsize);
}

}  // namespace

void solve_tridiagonal(Caller& caller, Input lower, Input diagonal, Input upper, Input b) {
  const Index n = length_of(diagonal);
  if (length_of(b) != n) {
    throw Error("expected the same last dimension, got " + shape_text(b) + " for " +
                shape_text(diagonal) + ". Each right-hand side lies along the last axis.");
  }
  trim(lower, diagonal, true);
  trim(upper, diagonal, false);
  for (Input* line : {&lower, &diagonal, &upper, &b}) make_column(*line);
  const Type type = promote({&lower, &diagonal, &upper, &b});
  if (is_complex(type))
    throw core::Refusal("expected real numbers, got complex ones. Use solve on the full matrices.");
  Batch batch({&diagonal, &lower, &upper, &b});
  batch.longest_side = INT32_MAX;  // the type is settled
  Call call(caller, type, batch);
  if (batch.count == 0 || n == 0) {
    call.result(0, type, Shape::vector, n);
    return;
  }

  FusedCall fused(call, {&lower, &diagonal, &upper, &b});
  Job& job = fused.job;
  for (Stack& input : job.inputs) input = transposed_if(true, input);
  job.results[0] = transposed_if(true, fused.result_like(b));
  const Index levels_in_tile = call.engine.is_gpu ? 16 : 256;
  if (n > levels_in_tile) job.results[1] = call.scratch(type, n).transposed();
  fused.run(Kernel::tridiagonal, 4,
            call.engine.is_gpu ? levels_in_tile : std::min(n, levels_in_tile));
}

}  // namespace viewbridge::linalg
