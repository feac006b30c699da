#include <algorithm>
#include <cstdint>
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
  explicit NumPySnapshot(nb::handle array) : array_(array), made_(fields()) {
    std::copy_n(made_.dimensions, made_.nd, extents_.begin());
    std::copy_n(made_.strides, made_.nd, strides_.begin());
  }

  bool still_holds() const override {
    const PyArrayObject_fields& now = fields();
    if (Py_REFCNT(array_.ptr()) != 1 || now.weakreflist != nullptr || now.data != made_.data ||
        now.base != made_.base || now.descr != made_.descr || now.flags != made_.flags ||
        now.nd != made_.nd) {
      return false;
    }
    for (int axis = 0; axis < now.nd; ++axis) {
      if (now.dimensions[axis] != extents_[axis] || now.strides[axis] != strides_[axis]) {
        return false;
      }
    }
    return true;
  }

  bool retarget(const vb_array& array) override {
    PyArrayObject_fields& now = fields();
    // NumPy remembers each shape that it has shown as a buffer, for as long as the array lives.
    if (now._buffer_info != nullptr) return false;
    auto* data = static_cast<char*>(readable_address(array));
    const std::uintptr_t moved_bits =
        reinterpret_cast<std::uintptr_t>(data) ^ reinterpret_cast<std::uintptr_t>(now.data);
    bool same_flags = (moved_bits & (array.dtype.itemsize - 1U)) == 0;
    now.data = made_.data = data;
    for (int axis = 0; axis < array.rank; ++axis) {
      const std::int64_t stride = array.strides[axis] * array.dtype.itemsize;
      same_flags = same_flags && extents_[axis] == array.extents[axis] && strides_[axis] == stride;
      now.dimensions[axis] = extents_[axis] = array.extents[axis];
      now.strides[axis] = strides_[axis] = stride;
    }
    if (!same_flags) {
      PyArray_UpdateFlags(as_ndarray(array_), NPY_ARRAY_UPDATE_ALL);
      made_.flags = now.flags;
    }
    return true;
  }

 private:
  PyArrayObject_fields& fields() const {
    return *reinterpret_cast<PyArrayObject_fields*>(array_.ptr());
  }

  nb::handle array_;
  PyArrayObject_fields made_;
  core::Axes extents_{};
  core::Axes strides_{};
};

class NumPy final : public Framework {
 public:
  NumPy() : Framework(true) {}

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
