#include "python/frameworks/current_streams.hpp"

#include <cstdint>
#include <map>
#include <utility>
#include <viewbridge/python/object.hpp>

#include "python/only_instance.hpp"
#include "python/sycl/sycl_queues.hpp"
#include "python/sycl/torch_xpu.hpp"

namespace viewbridge::python {
namespace {

/// The `cuda` part of a framework, or null until someone has imported all of that.
nb::object loaded_cuda_module(const char* framework) {
  const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), framework);
  return module ? nb::getattr(module, "cuda", nb::handle()) : nb::object();
}

bool is_sycl_queue(const core::Stream& stream) { return stream.vendor() == core::Vendor::sycl; }

void* handle_in(nb::handle number) {
  return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(number));
}

/// Has `notice` run after each call of a module's function or a class's method, on a thread that is
/// in a call with a stream. It is no Python function, which PyTorch's compiler would trace.
void watch(nb::handle owner, const char* name, void (*notice)(core::Stream&)) {
  const nb::object original = nb::getattr(owner, name, nb::handle());
  if (!original) return;  // this version has no such way to enter a stream
  const nb::object watched =
      nb::cpp_function([original, notice](const nb::args& unnamed, const nb::kwargs& named) {
        nb::object result = original(*unnamed, **named);
        if (core::Stream* const stream = core::StreamScope::current()) notice(*stream);
        return result;
      });
  if (!PyType_Check(owner.ptr())) return nb::setattr(owner, name, watched);
  // `torch.Stream` is a static type, which refuses `setattr`.
  auto* const type = reinterpret_cast<PyTypeObject*>(owner.ptr());
  const nb::object method = checked(PyInstanceMethod_New(watched.ptr()));
  if (PyDict_SetItemString(type->tp_dict, name, method.ptr()) != 0) throw nb::python_error();
  PyType_Modified(type);
}

/// A framework's objects for the hosts' streams. They only name a handle, so none goes stale.
class Wrappers {
 public:
  template <class Make>
  nb::object of(const core::Stream& stream, const Make& make) {
    constexpr std::size_t most = 256;
    const std::pair key(stream.device(), stream.handle());
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    nb::object made = make(reinterpret_cast<std::uintptr_t>(stream.handle()));
    if (known_.size() == most) known_.clear();
    known_.emplace(key, made);
    return made;
  }

 private:
  std::map<std::pair<std::int32_t, void*>, nb::object> known_;
};

/// Its public functions make a Stream object each time, and cost more than the rest of a call.
class TorchStreams {
 public:
  /// Null until PyTorch has started on the GPU.
  static TorchStreams* find() {
    static TorchStreams* found = nullptr;
    if (found != nullptr) return found;
    const nb::object cuda = loaded_cuda_module("torch");
    if (!cuda || !cuda.attr("is_initialized")().is(Py_True)) return nullptr;
    TorchStreams& streams = only_instance<TorchStreams>();
    if (std::exchange(found, &streams) == nullptr) {
      watch(streams.internals_, "_cuda_setStream", &notice);
      watch(streams.internals_, "_accelerator_setStream", &notice);
      watch(streams.torch_.attr("Stream"), "__enter__", &notice);
    }
    return found;
  }

  /// PyTorch never destroys a stream.
  static void notice(core::Stream& stream) {
    if (is_sycl_queue(stream)) return;
    stream.admit(handle_in(find()->current_handle_(stream.device())));
  }

  nb::object enter(const core::Stream& stream) {
    nb::object previous = current_(stream.device());
    leave(wrappers_.of(stream, [&](std::uintptr_t handle) -> nb::object {
      const nb::object cuda = torch_.attr("cuda");
      const nb::object made = stream.handle() == core::cuda::legacy_stream()
                                  ? cuda.attr("default_stream")(stream.device())
                                  : cuda.attr("ExternalStream")(handle, stream.device());
      return nb::make_tuple(made.attr("stream_id"), made.attr("device_index"),
                            made.attr("device_type"));
    }));
    return previous;
  }

  void leave(nb::handle previous) const {
    checked(PyObject_Call(set_current_.ptr(), previous.ptr(), nullptr));
  }

 private:
  nb::object torch_ = nb::module_::import_("torch");
  nb::object internals_ = torch_.attr("_C");
  nb::object current_ = internals_.attr("_cuda_getCurrentStream");
  nb::object current_handle_ = internals_.attr("_cuda_getCurrentRawStream");
  nb::object set_current_ = internals_.attr("_cuda_setStream");
  Wrappers wrappers_;
};

class CuPyStreams {
 public:
  static CuPyStreams* find() {
    static CuPyStreams* found = nullptr;
    if (found != nullptr) return found;
    if (!loaded_cuda_module("cupy")) return nullptr;
    CuPyStreams& streams = only_instance<CuPyStreams>();
    if (std::exchange(found, &streams) == nullptr) {
      for (const char* type : {"Stream", "ExternalStream"}) {
        for (const char* name : {"__enter__", "use"})
          watch(streams.cuda_.attr(type), name, &notice);
      }
    }
    return found;
  }

  /// CuPy destroys a stream with its object.
  static void notice(core::Stream& stream) {
    if (is_sycl_queue(stream)) return;
    nb::object current = find()->current_(stream.device());
    void* const handle = handle_in(current.attr("ptr"));
    stream.admit(handle,
                 core::Kept(new core::Boxed<Object>(Object::steal(current.release().ptr()))));
  }

  /// As a `with` does, since a `with` in the function would undo a plain `use`.
  nb::object enter(const core::Stream& stream) {
    nb::object previous = current_(stream.device());
    enter_(wrappers_.of(stream, [&](std::uintptr_t handle) -> nb::object {
      if (stream.handle() == core::cuda::legacy_stream()) return type_.attr("null");
      if (!nb::hasattr(type_, "from_external")) return cuda_.attr("ExternalStream")(handle);
      const nb::object describe = nb::cpp_function([handle] { return nb::make_tuple(0, handle); });
      const nb::object holder = nb::module_::import_("types").attr("SimpleNamespace");
      return type_.attr("from_external")(holder(nb::arg("__cuda_stream__") = describe));
    }));
    return previous;
  }

  void leave(nb::handle previous) const {
    exit_(previous);
    if (!current_().is(previous)) use_(previous);
  }

 private:
  nb::object cuda_ = nb::module_::import_("cupy").attr("cuda");
  nb::object type_ = cuda_.attr("Stream");
  nb::object current_ = cuda_.attr("get_current_stream");
  nb::object enter_ = type_.attr("__enter__");
  nb::object exit_ = type_.attr("__exit__");
  nb::object use_ = type_.attr("use");
  Wrappers wrappers_;
};

/// PyTorch on a SYCL queue. It keeps only the queue's address, so no wrapper outlasts a call.
class XpuStreams {
 public:
  static XpuStreams* find() {
    static XpuStreams* found = nullptr;
    if (found != nullptr) return found;
    if (!sycl::started_xpu()) return nullptr;
    XpuStreams& streams = only_instance<XpuStreams>();
    if (std::exchange(found, &streams) == nullptr) {
      const nb::object torch = nb::module_::import_("torch");
      watch(torch.attr("_C"), "_xpu_setStream", &notice);
      watch(torch.attr("_C"), "_accelerator_setStream", &notice);
      watch(torch.attr("Stream"), "__enter__", &notice);
    }
    return found;
  }

  static void notice(core::Stream& stream) {
    const std::int32_t index = sycl::xpu_index_of(stream.device());
    stream.admit(index == VB_ANY ? nullptr : handle_in(find()->current_(index).attr("sycl_queue")));
  }

  /// Gives the streams of the call's GPU and of the current one, or null if PyTorch stays as it is.
  nb::object enter(core::Stream& stream) {
    const std::int32_t index = sycl::xpu_index_of(stream.device());
    if (index == VB_ANY || !nb::hasattr(xpu_, "get_stream_from_external")) return {};
    nb::object previous = nb::make_tuple(current_(index), current_());
    const auto address = reinterpret_cast<std::uintptr_t>(stream.handle());
    set_current_(xpu_.attr("get_stream_from_external")(address, index));
    return previous;
  }

  /// Setting a stream also makes its GPU the current one.
  void leave(nb::handle previous) const {
    const core::StreamScope unnoticed;
    for (const nb::handle stream : previous) set_current_(stream);
  }

 private:
  nb::object xpu_ = sycl::started_xpu();
  nb::object current_ = xpu_.attr("current_stream");
  nb::object set_current_ = xpu_.attr("set_stream");
};

template <class Streams>
void restore(const nb::object& previous) noexcept {
  if (!previous) return;
  const nb::error_scope pending;
  if (status_of([&] { Streams::find()->leave(previous); }) != VB_OK) PyErr_WriteUnraisable(nullptr);
}

}  // namespace

CurrentStreams::CurrentStreams(core::Stream& stream) : stream_(stream) {
  if (is_sycl_queue(stream)) {
    if (sycl::has_queues()) stream.admit(nullptr);
    XpuStreams* const torch = XpuStreams::find();
    if (torch != nullptr) torchs_ = torch->enter(stream);
    if (torch != nullptr && !torchs_) XpuStreams::notice(stream);
    return;
  }
  if (TorchStreams* const torch = TorchStreams::find()) torchs_ = torch->enter(stream);
  try {
    if (CuPyStreams* const cupy = CuPyStreams::find()) cupys_ = cupy->enter(stream);
  } catch (const std::exception&) {
    restore<TorchStreams>(torchs_);
    throw;
  }
}

CurrentStreams::~CurrentStreams() {
  if (is_sycl_queue(stream_)) {
    restore<XpuStreams>(torchs_);
    return;
  }
  restore<CuPyStreams>(cupys_);
  restore<TorchStreams>(torchs_);
}

void CurrentStreams::admit_latecomers() const {
  if (is_sycl_queue(stream_)) {
    if (!torchs_ && XpuStreams::find() != nullptr) XpuStreams::notice(stream_);
    return;
  }
  if (!torchs_ && TorchStreams::find() != nullptr) TorchStreams::notice(stream_);
  if (!cupys_ && CuPyStreams::find() != nullptr) CuPyStreams::notice(stream_);
}

void admit_current_streams() {
  core::Stream* const stream = core::StreamScope::current();
  if (stream == nullptr) return;
  if (is_sycl_queue(*stream)) {
    if (XpuStreams::find() != nullptr) XpuStreams::notice(*stream);
    return;
  }
  if (TorchStreams::find() != nullptr) TorchStreams::notice(*stream);
  if (CuPyStreams::find() != nullptr) CuPyStreams::notice(*stream);
}

}  // namespace viewbridge::python
