#pragma once

#include <viewbridge/abi.h>

namespace viewbridge::python {

/// Once `framework` has been imported. Two copies of HIP's or SYCL's runtime know nothing of each
/// other's memory, so this refuses Kokkos's arrays if the framework has brought a second one.
void require_one_runtime(const vb_array& array, const char* framework);

}  // namespace viewbridge::python
