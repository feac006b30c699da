// The exact product of matrices of integers or bools, for which BLAS has no routine.
#pragma once

#include "linalg/call.hpp"

namespace viewbridge::linalg {

/// Makes the first result, of type `dtype`. As in NumPy, sums wrap around.
void multiply_integers(Caller& caller, const Input& a, const Input& b, vb_dtype dtype);

}  // namespace viewbridge::linalg
