#pragma once

#include "python/protocols/dlpack_abi.hpp"
#include "python/protocols/imported.hpp"

namespace viewbridge::python::dlpack {

std::int32_t space_of(std::int32_t device_type);
vb_dtype dtype_of(const Tensor& tensor);
vb_array describe(const Tensor& tensor);

/// PyTorch calls managed memory plain CUDA, and CuPy gives it device 0, so this asks the driver.
void refine_cuda_space(vb_array& array);

/// The C functions of an array's class, or null.
const ExchangeApi* find_exchange_api(nb::handle type);

/// Takes over the tensor in a capsule.
Imported import_capsule(nb::handle capsule);

/// Reads an object that has `__dlpack__`, or whose class has the C functions.
Imported import_object(nb::handle object);

}  // namespace viewbridge::python::dlpack
