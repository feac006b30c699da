// One operation on a batch of small real matrices, done by a single kernel of fused/.
#pragma once

#include <initializer_list>

#include "array/small_vector.hpp"
#include "linalg/call.hpp"

namespace viewbridge::linalg {

/// Whether there is such a kernel, and it is the faster way.
bool suits_fused(const Call& call, Kernel kernel, Index rows, Index columns);

class FusedCall {
 public:
  /// Takes over from `call`, which has made no result. The job gets the inputs in this order.
  FusedCall(const Call& call, std::initializer_list<const Input*> inputs);

  /// With the rows and columns that the caller will see.
  Stack result(int position, Shape shape, Index rows = 1, Index columns = 1) {
    return result(position, call_.type, shape, rows, columns);
  }
  Stack result(int position, Type element, Shape shape, Index rows, Index columns);
  /// The solution for right-hand sides of that shape.
  Stack result_like(const Input& b);

  void run(Kernel kernel, Index rows, Index columns, Index vectors = 0);

  Job job{};

 private:
  Call call_;
  core::SmallVector<const vb_array*, 4 + most_results> untouchable_;
};

inline Stack transposed_if(bool condition, const Stack& a) {
  return condition ? Matrices{a, Type{}}.transposed() : a;
}

}  // namespace viewbridge::linalg
