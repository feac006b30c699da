// Reaches into the installed library for the tests, so that the package has no name that only they
// use. hooks.py builds it.
#include <Python.h>

#include <string_view>
#include <tuple>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/vector_width.hpp"
#include "call/checks/history.hpp"
#include "device/backend.hpp"
#include "device/hip/copy_kernels.hpp"
#include "device/hip/driver.hpp"
#include "device/order/ordering_mode.hpp"
#include "emulator/scan/gpu_passes.hpp"
#include "linalg/cuda/engine.hpp"
#include "linalg/cuda/fused.hpp"
#include "linalg/cuda/pool.hpp"
#include "linalg/thresholds.hpp"
#include "network/gpu/kernel.hpp"
#include "network/gpu/tile_choice.hpp"
#include "network/launch/device_code.hpp"
#include "network/network.hpp"
#include "network/onnx/support.hpp"

namespace viewbridge {
namespace {

template <class T>
PyObject* swap_in(T& variable, long long value) {
  return PyLong_FromLongLong(
      static_cast<long long>(std::exchange(variable, static_cast<T>(value))));
}

PyObject* exchange(const char* text, long long value) {
  const std::string_view name = text;
  linalg::Thresholds& limits = linalg::thresholds;
  if (name == "checks_every_call") return swap_in(call::checks_every_call, value);
  if (name == "prefers_kokkos_backend") return swap_in(core::prefers_kokkos_backend, value);
  if (name == "most_vector_bytes") return swap_in(core::most_vector_bytes, value);
  if (name == "route") return swap_in(limits.route, value);
  if (name == "longest_workspace") return swap_in(limits.longest_workspace, value);
  if (name == "most_jacobi_sweeps") return swap_in(limits.most_jacobi_sweeps, value);
  if (name == "most_handover_bytes") return swap_in(limits.most_handover_bytes, value);
  if (name == "most_recorded_rotations") return swap_in(limits.most_recorded_rotations, value);
  if (name != "ordering_mode") return PyErr_Format(PyExc_KeyError, "%s", text);
  core::OrderingMode mode = core::ordering_mode();
  PyObject* const before = swap_in(mode, value);
  core::set_ordering_mode(mode);
  return before;
}

template <class Bytes>
PyObject* bytes_of(const Bytes& bytes) {
  return PyBytes_FromStringAndSize(reinterpret_cast<const char*>(bytes.data()),
                                   static_cast<Py_ssize_t>(bytes.size()));
}

template <class Items, class Convert>
PyObject* list_of(const Items& items, const Convert& convert) {
  PyObject* const list = PyList_New(static_cast<Py_ssize_t>(items.size()));
  Py_ssize_t index = 0;
  for (const auto& item : items) PyList_SetItem(list, index++, convert(item));
  return list;
}

/// The caller keeps the arrays alive.
std::vector<vb_array> arrays_in(PyObject* tuple) {
  std::vector<vb_array> arrays;
  for (Py_ssize_t index = 0; index < PyTuple_Size(tuple); ++index) {
    Py_buffer buffer;
    if (PyObject_GetBuffer(PyTuple_GetItem(tuple, index), &buffer, PyBUF_RECORDS_RO) != 0) break;
    for (const auto& [dtype, name, format] : core::dtypes) {
      if (format == nullptr || std::string_view(format) != buffer.format) continue;
      arrays.push_back(
          core::describe_foreign(buffer.buf, dtype, buffer.ndim, buffer.shape, buffer.strides));
    }
    PyBuffer_Release(&buffer);
  }
  return arrays;
}

/// `derivatives` has a letter for each that is taken in turn.
PyObject* write_kernel(const char* path, const char* derivatives, PyObject* given, PyObject* out) {
  auto model = std::make_shared<const network::Network>(path);
  for (const char letter : std::string_view(derivatives))
    model = model->derivative(letter == 'a' ? VB_ADJOINT : VB_TANGENT);
  const std::vector<vb_array> inputs = arrays_in(given);
  const std::vector<vb_array> outputs = arrays_in(out);
  network::gpu::Kernel kernel;
  network::Indices words;
  const std::int64_t rows = model->write_kernel({inputs.data(), inputs.size()},
                                                {outputs.data(), outputs.size()}, kernel, words);
  return Py_BuildValue("sNNllllN", kernel.source.c_str(), bytes_of(kernel.constants),
                       list_of(words, PyLong_FromLong), rows, kernel.tile.rows, kernel.shared_bytes,
                       kernel.scratch_bytes, list_of(kernel.parts, PyLong_FromLong));
}

PyObject* force_tile(long rows, long threads, long chunk_bytes, bool is_split, long shared_bytes) {
  network::gpu::forced_tile = {rows, threads, chunk_bytes, is_split, shared_bytes};
  Py_RETURN_NONE;
}

PyObject* vector_bytes() { return PyLong_FromLong(core::vector_bytes()); }

PyObject* operators() {
  return list_of(network::onnx::operator_names(),
                 [](const std::string& name) { return PyUnicode_FromString(name.c_str()); });
}

PyObject* compile_fused(long number, long order, bool is_single, const char* architecture) {
  const auto kernel = static_cast<linalg::Kernel>(number);
  const auto side = static_cast<int>(order);
  const linalg::Problem problem{kernel, side, side, kernel >= linalg::Kernel::qr ? side : 0};
  std::string code;
  for (const cuda::FusedPlan& plan :
       cuda::plans_for(problem, is_single ? linalg::Type::float32 : linalg::Type::float64))
    code += cuda::machine_code(plan.source, architecture);
  return bytes_of(code);
}

PyObject* compile_program(const char* name, const char* architecture) {
  return bytes_of(
      cuda::machine_code(cuda::program_source(name, linalg::Type::float32), architecture));
}

PyObject* compile_guard(const char* architecture) {
  return bytes_of(cuda::machine_code(emulator::guard_source(), architecture));
}

PyObject* compile_network(const char* text, const char* architecture) {
  return bytes_of(cuda::machine_code(network::launch::source_of(text), architecture));
}

/// A network's kernel, and the library's others.
PyObject* compile_for_hip(const char* text, const char* architecture) {
  const std::array sources{network::launch::portable_source_of(text, 0), hip::copy_source(),
                           hip::cast_source(), emulator::portable_guard_source("viewbridge_scan")};
  return list_of(sources, [&](const core::KernelSource& source) {
    return bytes_of(hip::machine_code(source, architecture));
  });
}

/// The most that linalg's pool on a GPU has had in use since the last call.
PyObject* take_pool_peak(long device) {
  constexpr int most_used = 8;
  cuda::Handle pool = cuda::pool_of(static_cast<std::int32_t>(device));
  std::uint64_t peak = 0;
  std::uint64_t zero = 0;
  cuda::call(cuda::driver().get_pool_attribute, pool, most_used, &peak);
  cuda::call(cuda::driver().set_pool_attribute, pool, most_used, &zero);
  return PyLong_FromUnsignedLong(peak);
}

template <class T>
T read(PyObject* value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(PyLong_AsLongLong(value));
  } else if constexpr (std::is_same_v<T, PyObject*>) {
    return value;
  } else {
    const char* const text = PyUnicode_AsUTF8(value);
    return text != nullptr ? text : "";
  }
}

/// By hand, since nanobind would take three times as long to compile.
template <class... Parameters>
PyObject* call_with(PyObject* (*function)(Parameters...), PyObject* arguments) {
  [[maybe_unused]] Py_ssize_t index = 0;
  if (PyTuple_Size(arguments) != sizeof...(Parameters))
    return PyErr_Format(PyExc_TypeError, "expected %zu arguments", sizeof...(Parameters));
  const std::tuple<Parameters...> values{read<Parameters>(PyTuple_GetItem(arguments, index++))...};
  try {
    return PyErr_Occurred() == nullptr ? std::apply(function, values) : nullptr;
  } catch (const std::exception& error) {
    return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

template <auto Function>
PyMethodDef hook(const char* name) {
  const auto call = [](PyObject* /*module*/, PyObject* all) { return call_with(Function, all); };
  return {name, call, METH_VARARGS, nullptr};
}

}  // namespace

PyMODINIT_FUNC PyInit__hooks() {  // NOLINT: Python looks for this name
  static PyMethodDef hooks[] = {hook<exchange>("exchange"),
                                hook<write_kernel>("write_kernel"),
                                hook<force_tile>("force_tile"),
                                hook<vector_bytes>("vector_bytes"),
                                hook<operators>("operators"),
                                hook<compile_fused>("compile_fused"),
                                hook<compile_program>("compile_program"),
                                hook<compile_guard>("compile_guard"),
                                hook<compile_network>("compile_network"),
                                hook<compile_for_hip>("compile_for_hip"),
                                hook<take_pool_peak>("take_pool_peak"),
                                {}};
  static PyModuleDef module{PyModuleDef_HEAD_INIT, "_hooks", nullptr, -1, hooks, {}, {}, {}, {}};
  return PyModule_Create(&module);
}

}  // namespace viewbridge
