#include "python/frameworks/torch.hpp"

#include <memory>

#include "core/array.hpp"
#include "core/errors.hpp"
#include "core/requirement.hpp"
#include "core/space.hpp"
#include "python/frameworks/framework.hpp"
#include "python/frameworks/tensor_snapshot.hpp"
#include "python/host_copy.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// Null in older versions of PyTorch.
const dlpack::ExchangeApi* find_exchange_api(nb::handle tensor_type) {
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* name = dlpack::ExchangeApi::capsule_name;
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  const auto* api = static_cast<dlpack::ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), name));
  return api->major == dlpack::major_version && api->describe_object != nullptr ? api : nullptr;
}

bool answers_true(nb::handle function) {
  return checked(PyObject_CallNoArgs(function.ptr())).is(Py_True);
}

class Torch final : public Framework {
 public:
  core::Side side_for(const vb_array& array) const override {
    if (core::has_negative_stride(array)) {
      throw core::Refusal("PyTorch has no negative strides, got " + text_of(strides_of(array)) +
                          ". Use to_xp, and copy the result.");
    }
    core::require_natural_alignment(array);
    return core::belongs_to_device(array.space) ? core::Side::device : core::Side::host;
  }

  nb::object wrap(nb::handle view) override {
    if (!answers_true(is_inference_mode_enabled_)) return make_tensor(view);
    // An inference tensor could not be reused once that mode has ended.
    const nb::object normal_mode = module_.attr("inference_mode")(false);
    normal_mode.attr("__enter__")();
    nb::object tensor = nb::steal(result_of([&] { return make_tensor(view); }));
    {
      const nb::error_scope pending;
      normal_mode.attr("__exit__")(nb::none(), nb::none(), nb::none());
    }
    return checked(tensor.release().ptr());
  }

  nb::object copy(nb::handle view) override {
    if (!core::belongs_to_device(array_of(view).space)) return wrap(copy_to_host(view));
    return share(view).attr("clone")();
  }

  std::unique_ptr<Snapshot> snapshot(nb::handle tensor) override { return snapshots_.take(tensor); }

  bool exchange_grad_mode(bool enabled) const {
    const bool previous = answers_true(is_grad_enabled_);
    if (previous != enabled) {
      checked(PyObject_CallOneArg(set_grad_enabled_.ptr(), enabled ? Py_True : Py_False));
    }
    return previous;
  }

 private:
  nb::object make_tensor(nb::handle view) {
    const dlpack::Device device = dlpack::device_of(array_of(view));
    if (exchange_ == nullptr) {
      return module_.attr("from_dlpack")(dlpack::make_legacy_capsule(view, device));
    }
    // Unlike `from_dlpack`, the C function does not start PyTorch's GPU state.
    if (device.type != dlpack::cpu && !gpu_started_) {
      module_.attr(device.type == dlpack::one_api ? "xpu" : "cuda").attr("init")();
      gpu_started_ = true;
    }
    void* tensor = nullptr;
    if (exchange_->make_object(dlpack::make_versioned(view, device), &tensor) != 0) {
      throw nb::python_error();
    }
    return nb::steal(static_cast<PyObject*>(tensor));
  }

  nb::module_ module_ = nb::module_::import_("torch");
  nb::object is_inference_mode_enabled_ = module_.attr("is_inference_mode_enabled");
  nb::object is_grad_enabled_ = module_.attr("is_grad_enabled");
  nb::object set_grad_enabled_ =
      nb::getattr(module_.attr("_C"), "_set_grad_enabled", module_.attr("set_grad_enabled"));
  const dlpack::ExchangeApi* exchange_ = find_exchange_api(module_.attr("Tensor"));
  TensorSnapshots snapshots_{module_, exchange_};
  bool gpu_started_ = false;
};

}  // namespace

Framework& torch_framework() { return only_instance<Torch>(); }

bool exchange_grad_mode(bool enabled) { return only_instance<Torch>().exchange_grad_mode(enabled); }

}  // namespace viewbridge::python
