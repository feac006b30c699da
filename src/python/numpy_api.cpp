#define VIEWBRIDGE_DEFINE_NUMPY_API
#include "python/numpy_api.hpp"

#include <array>
#include <string_view>

#include "array/dtype.hpp"
#include "array/errors.hpp"

namespace viewbridge::python {
namespace {

nb::object numpy_bfloat16() {
  try {
    return nb::module_::import_("ml_dtypes").attr("bfloat16");
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    throw core::Refusal("NumPy has no bfloat16 of its own. Install ml_dtypes, or use to_torch.");
  }
}

vb_dtype closest_dtype(PyArray_Descr* descriptor) {
  const auto itemsize = static_cast<std::uint16_t>(PyDataType_ELSIZE(descriptor));
  if (std::string_view(descriptor->typeobj->tp_name).find("bfloat16") != std::string_view::npos) {
    return {VB_BFLOAT, itemsize};
  }
  const int number = descriptor->type_num;
  if (PyTypeNum_ISBOOL(number)) return {VB_BOOL, itemsize};
  if (PyTypeNum_ISSIGNED(number)) return {VB_INT, itemsize};
  if (PyTypeNum_ISUNSIGNED(number)) return {VB_UINT, itemsize};
  if (PyTypeNum_ISFLOAT(number)) return {VB_FLOAT, itemsize};
  if (PyTypeNum_ISCOMPLEX(number)) return {VB_COMPLEX, itemsize};
  return {};
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
}

nb::object parse_numpy_dtype(nb::handle specification) {
  PyArray_Descr* descriptor = nullptr;
  if (PyArray_DescrConverter(specification.ptr(), &descriptor) == 0) throw nb::python_error();
  return nb::steal(reinterpret_cast<PyObject*>(descriptor));
}

PyArray_Descr* numpy_dtype(vb_dtype dtype) {
  static std::array<PyObject*, core::dtypes.size()> known{};
  PyObject*& descriptor = known.at(core::index_of(dtype));
  if (descriptor == nullptr) {
    const nb::object name =
        dtype.kind == VB_BFLOAT ? numpy_bfloat16() : nb::str(core::info(dtype).name);
    descriptor = parse_numpy_dtype(name).release().ptr();
  }
  return reinterpret_cast<PyArray_Descr*>(descriptor);
}

vb_dtype dtype_from_numpy(PyArray_Descr* descriptor) {
  const vb_dtype dtype = closest_dtype(descriptor);
  const nb::handle object = reinterpret_cast<PyObject*>(descriptor);
  if (!core::is_supported(dtype))
    throw core::Refusal(core::unsupported_dtype_text(text_of(object)));
  if (!PyArray_ISNBO(descriptor->byteorder)) {
    throw core::Refusal("expected native byte order, got " + text_of(object) + ". Cast the array.");
  }
  return dtype;
}

}  // namespace viewbridge::python
