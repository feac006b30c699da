#include "linalg/fused_call.hpp"

#include <algorithm>

#include "array/array.hpp"
#include "linalg/thresholds.hpp"

namespace viewbridge::linalg {
namespace {

Type type_of(const Input& input, const Call& call) {
  return input.holds_pivots ? Type::int32 : call.type;
}

/// In LayoutLeft several batch axes are one only when the first counts fastest.
Batch in_memory_order(const Call& call, std::initializer_list<const Input*> inputs) {
  if (call.batch.rank < 2) return call.batch;
  const auto reads_all = [&](const Batch& batch) {
    return std::all_of(inputs.begin(), inputs.end(), [&](const Input* input) {
      return batch.stack_over(batch.broadcast(*input), type_of(*input, call)).has_value();
    });
  };
  Batch reversed = call.batch;
  reversed.is_reversed = true;
  return !reads_all(call.batch) && reads_all(reversed) ? reversed : call.batch;
}

}  // namespace

bool suits_fused(const Call& call, Kernel kernel, Index rows, Index columns) {
  const Route route = thresholds.route;
  if (route == Route::vendor || is_complex(call.type) || call.type != call.given_type ||
      call.batch.count == 0 || std::min(rows, columns) == 0 ||
      std::max(rows, columns) > longest_fused_side) {
    return false;
  }
  const Problem problem{kernel, static_cast<int>(rows), static_cast<int>(columns), 0};
  return route == Route::fused || call.engine.prefers_fused(problem, call.type, call.batch.count);
}

FusedCall::FusedCall(const Call& call, std::initializer_list<const Input*> inputs)
    : call_(call.caller, call.type, in_memory_order(call, inputs)) {
  Stack* next = job.inputs;
  for (const Input* input : inputs) {
    *next++ = call_.strided(*input, type_of(*input, call));
    untouchable_.push_back(&input->array);
  }
}

Stack FusedCall::result(int position, Type element, Shape shape, Index rows, Index columns) {
  const vb_array* out = call_.caller.out(position);
  const auto overlaps = [&](const vb_array* other) { return core::may_overlap(*out, *other); };
  // A call that may raise has to leave `out` as it was.
  if (out != nullptr && !call_.caller.checks &&
      std::none_of(untouchable_.begin(), untouchable_.end(), overlaps)) {
    untouchable_.push_back(out);
    if (const auto own = call_.result_in_out(position, element, shape, rows, columns)) return *own;
  }
  return transposed_if(shape == Shape::row_major_matrix,
                       call_.result(position, element, shape, rows, columns));
}

Stack FusedCall::result_like(const Input& b) {
  return result(0, b.is_vector ? Shape::vector : Shape::matrix, b.rows(), b.columns());
}

void FusedCall::run(Kernel kernel, Index rows, Index columns, Index vectors) {
  const Problem problem{kernel, static_cast<int>(rows), static_cast<int>(columns),
                        static_cast<int>(vectors)};
  const bool reports = call_.caller.checks && kernel != Kernel::det && kernel != Kernel::qr;
  const Index key = call_.engine.run_fused(problem, call_.type, job, reports);
  if (reports && key != no_failure)
    call_.raise(key / keys_per_matrix, static_cast<Failure>(key % keys_per_matrix));
  call_.finish();
}

}  // namespace viewbridge::linalg
