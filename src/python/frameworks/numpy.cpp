#include <algorithm>
#include <memory>

#include "array/array.hpp"
#include "python/frameworks/framework.hpp"
#include "python/numpy_api.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

/// Arrays derived from this one hold it as their base, so its count covers them.
class NumPySnapshot final : public Snapshot {
 public:
  explicit NumPySnapshot(nb::handle array) : array_(as_ndarray(array)) {
    std::copy_n(PyArray_DIMS(array_), rank_, extents_.begin());
    std::copy_n(PyArray_STRIDES(array_), rank_, strides_.begin());
  }

  bool still_holds() const override {
    if (Py_REFCNT(array_) != 1 || has_weak_references(reinterpret_cast<PyObject*>(array_)) ||
        PyArray_DATA(array_) != data_ || PyArray_BASE(array_) != base_ ||
        PyArray_DESCR(array_) != dtype_ || PyArray_FLAGS(array_) != flags_ ||
        PyArray_NDIM(array_) != rank_) {
      return false;
    }
    for (int axis = 0; axis < rank_; ++axis) {
      if (PyArray_DIM(array_, axis) != extents_[axis] ||
          PyArray_STRIDE(array_, axis) != strides_[axis]) {
        return false;
      }
    }
    return true;
  }

 private:
  PyArrayObject* array_;
  const void* data_ = PyArray_DATA(array_);
  const PyObject* base_ = PyArray_BASE(array_);
  const PyArray_Descr* dtype_ = PyArray_DESCR(array_);
  int flags_ = PyArray_FLAGS(array_);
  int rank_ = PyArray_NDIM(array_);
  core::Axes extents_{};
  core::Axes strides_{};
};

class NumPy final : public Framework {
 public:
  core::Side side_for(const vb_array& array) const override {
    require_host_readable(array);
    return core::Side::host;
  }

  nb::object wrap(nb::handle view) override {
    const vb_array& array = array_of(view);
    PyArray_Descr* dtype = numpy_dtype(array.dtype);
    Py_INCREF(dtype);
    nb::object result = checked(PyArray_NewFromDescr(
        &PyArray_Type, dtype, array.rank, array.extents, core::byte_strides(array).data(),
        readable_address(array), array.readonly != 0 ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
    if (PyArray_SetBaseObject(as_ndarray(result), view.inc_ref().ptr()) != 0) {
      throw nb::python_error();
    }
    return result;
  }

  nb::object copy(nb::handle view) override { return wrap(copy_to_host(array_of(view))); }

  std::unique_ptr<Snapshot> snapshot(nb::handle array) override {
    return std::make_unique<NumPySnapshot>(array);
  }
};

}  // namespace

Framework& numpy_framework() { return only_instance<NumPy>(); }

}  // namespace viewbridge::python
