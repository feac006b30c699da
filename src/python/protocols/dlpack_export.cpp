#include "python/protocols/dlpack_export.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>
#include <optional>
#include <utility>
#include <viewbridge/python/python_end.hpp>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "device/order/stream_scope.hpp"
#include "python/sycl/sycl_queues.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python::dlpack {
namespace {

/// A consumer may call this on any thread, and after Python has finalized.
template <class Managed>
void release(Managed* managed) {
  const auto free = [](void* tensor) {
    Py_DECREF(static_cast<PyObject*>(static_cast<Managed*>(tensor)->context));
    PyMem_Free(tensor);
  };
  detail::PythonEnd::unless_too_late(free, managed);
}

template <class Managed>
Managed* make_managed(nb::handle view, Device device) {
  const vb_array& array = array_of(view);
  void* memory = PyMem_Malloc(sizeof(Managed));  // a tenth of the export faster than `new`
  if (memory == nullptr) throw std::bad_alloc();
  auto* managed = new (memory) Managed{};
  managed->tensor = {array.data,
                     device,
                     array.rank,
                     static_cast<std::uint8_t>(array.dtype.kind),
                     static_cast<std::uint8_t>(array.dtype.itemsize * 8),
                     1,
                     array.extents,
                     array.strides,
                     0};
  if (device.type == one_api) {
    // dpnp takes `data` for the lowest byte, which a negative stride puts below the first element.
    managed->tensor.data = core::byte_range(array).begin;
    managed->tensor.byte_offset = static_cast<char*>(array.data) - core::byte_range(array).begin;
  }
  managed->context = view.inc_ref().ptr();
  managed->deleter = &release<Managed>;
  return managed;
}

template <class Managed>
void call_deleter(Managed* managed) {
  const nb::error_scope pending;  // the deleter may run Python code
  if (managed->deleter != nullptr) managed->deleter(managed);
}

template <class Managed>
nb::object enclose(Managed* managed) {
  // A consumer renames the capsule when it takes the tensor over.
  const auto release_if_unused = [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, Managed::capsule_name) != 0) {
      call_deleter(static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule_name)));
    }
  };
  PyObject* capsule = PyCapsule_New(managed, Managed::capsule_name, release_if_unused);
  if (capsule == nullptr) call_deleter(managed);
  return checked(capsule);
}

using Pair = std::pair<long, long>;

std::optional<Pair> optional_pair(nb::handle value, const char* name) {
  if (value.is_none()) return std::nullopt;
  if (PyTuple_Check(value.ptr()) && PyTuple_GET_SIZE(value.ptr()) == 2) {
    const Pair pair(PyLong_AsLong(PyTuple_GET_ITEM(value.ptr(), 0)),
                    PyLong_AsLong(PyTuple_GET_ITEM(value.ptr(), 1)));
    if (pair.first >= 0 && pair.second >= 0) return pair;
    PyErr_Clear();
  }
  throw core::Refusal(std::string(name) + " must be None or two integers, got " + text_of(value) +
                      ".");
}

bool asks_for_no_order(const vb_array& array, nb::handle stream) {
  const core::Vendor vendor = core::space_info(array.space).vendor;
  if (stream.is_none() || vendor == core::Vendor::sycl) return false;
  std::int64_t handle = 0;
  if (!nb::try_cast(stream, handle) || handle < -1 ||
      (handle == 0 && vendor == core::Vendor::cuda)) {
    throw core::Refusal("stream must be None, -1 or a stream's handle, got " + text_of(stream) +
                        ". CUDA's default stream is 1.");
  }
  return handle == -1;
}

/// The device to export on, which differs from the View's own only if that is the host.
Device choose_device(const vb_array& array, nb::handle dl_device) {
  const Device own = device_of(array);
  const auto wanted = optional_pair(dl_device, "dl_device");
  if (!wanted || *wanted == Pair(own.type, own.id)) return own;
  if (wanted->first == cpu) return {cpu, 0};
  throw core::Refusal(mention(array) + " is in " + core::space_info(array.space).name +
                      " on device " + std::to_string(own.id) + ", and cannot move to device " +
                      text_of(dl_device) + ". Import it first, then move it.");
}

nb::object share(nb::handle view, nb::handle stream, Device& device) {
  const vb_array& array = array_of(view);
  if (stream.is_none() && view_of(view).is_exported && !core::needs_order(core::place_of(array))) {
    return nb::borrow(view);
  }
  if (device.type == cpu) require_host_readable(array, "leave out copy=False");
  if (asks_for_no_order(array, stream)) {
    // mpi4py always asks for none, and MPI then reads the memory without regard to any stream.
    if (PyDict_GetItemString(PyImport_GetModuleDict(), "mpi4py.MPI") != nullptr) {
      core::order_after_queued(core::place_of(array), core::Side::host);
    }
    mark_exported(view_of(view));
    return nb::borrow(view);
  }
  // Only a consumer on the host, such as NumPy, names no stream for managed memory.
  const bool on_host = device.type == cpu || (stream.is_none() && core::host_can_read(array.space));
  if (on_host && device.type == cuda) device.type = cuda_managed;
  core::Stream* const calls_stream = core::stream_at(core::place_of(array));
  if (core::vendor_of(array.space) == core::Vendor::sycl) {
    if (device.type != cpu) sycl::expect_work_on(array);
  } else if (calls_stream != nullptr && !on_host) {
    calls_stream->admit(
        stream.is_none() ? nullptr : reinterpret_cast<void*>(nb::cast<std::uintptr_t>(stream)));
  }
  return hand_over(view, on_host ? core::Side::host : core::Side::device);
}

}  // namespace

Device device_of(const vb_array& array) {
  if (!core::belongs_to_device(array.space)) return {cpu, 0};
  switch (core::space_info(array.space).vendor) {
    case core::Vendor::hip:
      return {rocm, array.device};
    case core::Vendor::sycl:
      return {one_api, array.device};
    default:
      return {cuda, array.device};
  }
}

Versioned* make_versioned(nb::handle view, Device device) {
  auto* managed = make_managed<Versioned>(view, device);
  managed->major = major_version;
  managed->minor = minor_version;
  managed->flags = array_of(view).readonly != 0 ? read_only_flag : 0;
  return managed;
}

nb::object make_legacy_capsule(nb::handle view, Device device) {
  return enclose(make_managed<Legacy>(view, device));
}

nb::object make_capsule(Versioned* managed) { return enclose(managed); }

namespace {

nb::object export_capsule(nb::handle view, nb::handle stream, nb::handle max_version,
                          nb::handle dl_device, nb::handle copy) {
  const vb_array& array = array_of(view);
  const auto version = optional_pair(max_version, "max_version");
  const bool versioned = version && version->first >= static_cast<int>(major_version);
  Device device = choose_device(array, dl_device);
  const bool copies = copy.is_none() ? device.type == cpu && !core::host_can_read(array.space)
                                     : static_cast<bool>(nb::bool_(copy));
  if (!versioned && !copies && array.readonly != 0) {
    throw core::Refusal(mention(array) +
                        " is read-only, which DLPack before 1.0 cannot say. Pass "
                        "max_version=(1, 0), or use to_numpy, to_cupy or to_torch.");
  }
  const nb::object exported =
      share(copies ? copy_view(array, device.type == cpu ? core::host_place : core::place_of(array))
                   : nb::borrow(view),
            stream, device);
  if (!versioned) return make_legacy_capsule(exported, device);
  Versioned* managed = make_versioned(exported, device);
  if (copies) managed->flags |= copied_flag;
  return make_capsule(managed);
}

/// The position of a keyword among `export_capsule`'s parameters.
std::size_t position_of(PyObject* keyword) {
  static const std::array names{
      PyUnicode_InternFromString("stream"), PyUnicode_InternFromString("max_version"),
      PyUnicode_InternFromString("dl_device"), PyUnicode_InternFromString("copy")};
  const auto* found = std::find(names.begin(), names.end(), keyword);
  if (found == names.end()) {
    found = std::find_if(names.begin(), names.end(),
                         [&](PyObject* name) { return PyUnicode_Compare(name, keyword) == 0; });
  }
  if (found != names.end()) return found - names.begin();
  PyErr_Format(PyExc_TypeError, "__dlpack__() got an unexpected keyword argument %R", keyword);
  throw nb::python_error();
}

}  // namespace

PyObject* export_method(PyObject* view, PyObject* const* values, Py_ssize_t positional,
                        PyObject* keywords) {
  if (positional != 0) return PyErr_Format(PyExc_TypeError, "__dlpack__() takes only keywords");
  PyObject* capsule = nullptr;
  const auto action = [&] {
    std::array options{Py_None, Py_None, Py_None, Py_None};
    for (Py_ssize_t index = 0; keywords != nullptr && index < PyTuple_GET_SIZE(keywords); ++index) {
      options[position_of(PyTuple_GET_ITEM(keywords, index))] = values[index];
    }
    capsule = export_capsule(view, options[0], options[1], options[2], options[3]).release().ptr();
  };
  status_of([&] { core::in_operation("__dlpack__", action); }, PyExc_BufferError);
  return capsule;
}

}  // namespace viewbridge::python::dlpack
