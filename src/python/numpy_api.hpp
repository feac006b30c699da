// NumPy's C API, and its dtypes for ours.
#pragma once

#include <viewbridge/abi.h>

#include "python/errors.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_22_API_VERSION
// The oldest NumPy that can load the module. 1.26 has the C API of 1.25.
#define NPY_TARGET_VERSION NPY_1_25_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL viewbridge_numpy_api
#ifndef VIEWBRIDGE_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#if NPY_ABI_VERSION < 0x02000000
#define PyDataType_ELSIZE(descriptor) ((descriptor)->elsize)
#endif

namespace viewbridge::python {

void import_numpy();

/// A borrowed reference. bfloat16 needs the ml_dtypes package.
PyArray_Descr* numpy_dtype(vb_dtype dtype);

/// Refuses a type that no View can have.
vb_dtype dtype_from_numpy(PyArray_Descr* descriptor);

/// Reads a dtype from a name or a type string.
nb::object parse_numpy_dtype(nb::handle specification);

inline PyArrayObject* as_ndarray(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

}  // namespace viewbridge::python
