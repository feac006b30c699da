#include "python/linalg/result_arrays.hpp"

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "device/order/stream_scope.hpp"
#include "linalg/cuda/pool.hpp"
#include "python/capsule.hpp"
#include "python/frameworks/framework.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/tensor_import.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;

struct TorchFunctions {
  nb::module_ module = nb::module_::import_("torch");
  nb::object empty_strided = module.attr("empty_strided");
  nb::object raw_stream = nb::getattr(module.attr("_C"), "_cuda_getCurrentRawStream", nb::none());
};

struct CuPyFunctions {
  nb::module_ module = nb::module_::import_("cupy");
  nb::object ndarray = module.attr("ndarray");
  nb::object allocate = module.attr("cuda").attr("alloc");
  nb::object current_stream = module.attr("cuda").attr("get_current_stream");
};

void* as_address(nb::handle number) {
  return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(number));
}

NewArray new_ndarray(const vb_array& pattern) {
  PyArray_Descr* dtype = numpy_dtype(pattern.dtype);
  Py_INCREF(dtype);
  const core::Axes strides = core::byte_strides(pattern);
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, dtype, pattern.rank, pattern.extents, strides.data(), nullptr, 0, nullptr));
  void* data = PyArray_DATA(as_ndarray(array));
  return {std::move(array), data};
}

NewArray new_tensor(const vb_array& pattern, const core::Place& place) {
  const TorchFunctions& torch = only_instance<TorchFunctions>();
  const nb::object device = core::belongs_to_device(place.space)
                                ? nb::str(("cuda:" + std::to_string(place.device)).c_str())
                                : nb::str("cpu");
  const nb::object tensor = torch.empty_strided(
      shape_of(pattern), tuple_of(pattern.strides, pattern.rank),
      "dtype"_a = torch.module.attr(core::info(pattern.dtype).name), "device"_a = device);
  return {tensor, as_address(tensor.attr("data_ptr")())};
}

NewArray new_cupy_array(const vb_array& pattern) {
  const CuPyFunctions& cupy = only_instance<CuPyFunctions>();
  const nb::handle dtype = reinterpret_cast<PyObject*>(numpy_dtype(pattern.dtype));
  const nb::object memory = cupy.allocate(core::bytes_in(pattern));
  return {cupy.ndarray(shape_of(pattern), dtype, memory, strides_of(pattern)),
          as_address(memory.attr("ptr"))};
}

NewArray new_result_view(vb_array array, const core::Place& place, cuda::Handle stream) {
  core::classify_layout(array);
  if (place.space != VB_CUDA_SPACE) {
    const nb::object view = new_view(array, place, nb::str(""), core::Contents::undefined);
    return {view, array_of(view).data};
  }
  core::Memory memory = cuda::allocate_shared(place.device, core::bytes_in(array), stream);
  array.data = memory.get();
  array.runtime = place.runtime;
  array.space = place.space;
  array.device = place.device;
  const nb::object owner = capsule_of(
      OwnedMemory{std::move(memory), nb::str(""), std::make_unique<AllocationEvent>(array, "")});
  array.owner = owner.ptr();
  return {make_view(array, Role::shared), array.data};
}

}  // namespace

Maker maker_of(nb::handle array) {
  if (PyArray_Check(array.ptr())) return Maker::numpy;
  if (is_view(array)) return Maker::viewbridge;
  if (is_tensor(array)) return Maker::torch;
  if (is_instance(array, "cupy", "ndarray")) return Maker::cupy;
  if (is_instance(array, "jax", "Array")) return Maker::jax;
  return nb::hasattr(array, "__cuda_ndarray__") ? Maker::numba : Maker::viewbridge;
}

cuda::Handle current_stream(Maker maker, std::int32_t device) {
  if (maker == Maker::cupy)
    return as_address(only_instance<CuPyFunctions>().current_stream().attr("ptr"));
  if (maker != Maker::torch) return core::cuda_stream_on(device);
  const TorchFunctions& torch = only_instance<TorchFunctions>();
  return as_address(
      torch.raw_stream.is_none()
          ? torch.module.attr("cuda").attr("current_stream")(device).attr("cuda_stream")
          : torch.raw_stream(device));
}

NewArray allocate_result(Maker maker, const vb_array& pattern, const core::Place& place,
                         cuda::Handle stream) {
  if (core::element_count(pattern) == 0 && pattern.layout != VB_LAYOUT_RIGHT) {
    return allocate_result(maker, core::packed(pattern, VB_LAYOUT_RIGHT), place, stream);
  }
  if (maker == Maker::numpy) return new_ndarray(pattern);
  if (maker == Maker::torch) return new_tensor(pattern, place);
  if (maker == Maker::cupy && core::belongs_to_device(place.space)) return new_cupy_array(pattern);
  return new_result_view(pattern, place, stream);
}

nb::object present_result(Maker maker, nb::object result, nb::handle model) {
  if (maker == Maker::numpy) {
    if (PyArray_NDIM(as_ndarray(result)) == 0)
      return checked(PyArray_Return(as_ndarray(result.release())));
    const bool has_subclass = PyArray_Check(model.ptr()) && !PyArray_CheckExact(model.ptr());
    return has_subclass ? model.attr("__array_wrap__")(result) : result;
  }
  if (!is_view(result) || maker == Maker::viewbridge) return result;
  if (maker == Maker::numba)
    return nb::module_::import_("numba.cuda").attr("as_cuda_array")(result);
  return (maker == Maker::jax ? jax_framework() : cupy_framework()).share(result);
}

}  // namespace viewbridge::python
