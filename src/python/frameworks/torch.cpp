#include "python/frameworks/torch.hpp"

#include <algorithm>
#include <memory>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "array/space.hpp"
#include "python/frameworks/framework.hpp"
#include "python/frameworks/one_runtime.hpp"
#include "python/frameworks/tensor_snapshot.hpp"
#include "python/frameworks/torch_modes.hpp"
#include "python/protocols/dlpack_export.hpp"
#include "python/protocols/dlpack_import.hpp"
#include "python/protocols/import_array.hpp"
#include "python/sycl/torch_xpu.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

/// Null in older versions of PyTorch.
const dlpack::ExchangeApi* find_describing_api(nb::handle tensor_type) {
  const dlpack::ExchangeApi* api = dlpack::find_exchange_api(tensor_type);
  return api != nullptr && api->describe_object != nullptr ? api : nullptr;
}

class Torch final : public Framework {
 public:
  core::Side side_for(const vb_array& array) const override {
    if (core::has_negative_stride(array)) {
      throw core::Refusal("PyTorch has no negative strides, got " + text_of(strides_of(array)) +
                          ". Use to_xp, or pass copy=True.");
    }
    core::require_natural_alignment(array);
    if (core::belongs_to_device(array.space) && !can_read(array))
      refuse_space(array, "this PyTorch", "Use to_dpnp, or pass copy=True");
    return core::belongs_to_device(array.space) ? core::Side::device : core::Side::host;
  }

  nb::object wrap(nb::handle view) override {
    if (!is_in_inference_mode()) return make_tensor(view);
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
    const vb_array& array = array_of(view);
    if (!core::belongs_to_device(array.space) || !can_read(array)) return wrap(copy_to_host(array));
    if (core::has_negative_stride(array)) return share(copy_view(array, core::place_of(array)));
    return share(view).attr("clone")();
  }

  std::unique_ptr<Snapshot> snapshot(nb::handle tensor) override { return snapshots_.take(tensor); }

  std::int64_t version_of(nb::handle tensor) const {
    const nb::object version =
        checked(Py_TYPE(version_.ptr())->tp_descr_get(version_.ptr(), tensor.ptr(), nullptr));
    return PyLong_AsLongLong(version.ptr());
  }

  void count_write(nb::handle tensor) const { increment_version_(tensor); }

  bool shows(nb::handle tensor, const vb_array& array) const {
    dlpack::Tensor now;
    if (exchange_ == nullptr || exchange_->describe_object(tensor.ptr(), &now) != 0) {
      PyErr_Clear();
      return false;
    }
    return now.data == array.data && now.byte_offset == 0 && now.kind == array.dtype.kind &&
           now.bits == 8 * array.dtype.itemsize && now.rank == array.rank &&
           std::equal(now.extents, now.extents + now.rank, array.extents) &&
           std::equal(now.strides, now.strides + now.rank, array.strides);
  }

  vb_array describe(nb::handle tensor) const {
    dlpack::Tensor described{};
    if (exchange_ != nullptr && exchange_->describe_object(tensor.ptr(), &described) == 0) {
      return dlpack::describe(described);
    }
    PyErr_Clear();
    return import_array(tensor).array;
  }

 private:
  bool can_read(const vb_array& array) const {
    return dlpack::device_of(array).type != dlpack::one_api ||
           module_.attr("xpu").attr("is_available")().is(Py_True);
  }

  nb::object make_tensor(nb::handle view) {
    const dlpack::Device device = dlpack::device_of(array_of(view));
    if (device.type == dlpack::cpu) return import_view(view, device);
    require_one_runtime(array_of(view), "PyTorch");
    nb::object tensor = import_view(view, device);
    if (device.type == dlpack::one_api) sycl::note_xpu_tensor(tensor, device.id);
    return tensor;
  }

  nb::object import_view(nb::handle view, dlpack::Device device) {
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
  nb::object version_ = module_.attr("Tensor").attr("_version");
  nb::object increment_version_ = module_.attr("autograd").attr("graph").attr("increment_version");
  nb::module_ transfer_ = nb::module_::import_("viewbridge._tensor_transfer");
  const dlpack::ExchangeApi* exchange_ = find_describing_api(module_.attr("Tensor"));
  TensorSnapshots snapshots_{module_, exchange_};
  bool gpu_started_ = false;
};

}  // namespace

Framework& torch_framework() { return only_instance<Torch>(); }

std::int64_t version_of(nb::handle tensor) { return only_instance<Torch>().version_of(tensor); }

void count_write(nb::handle tensor) { only_instance<Torch>().count_write(tensor); }

bool tensor_shows(nb::handle tensor, const vb_array& array) {
  return only_instance<Torch>().shows(tensor, array);
}

vb_array describe_tensor(nb::handle tensor) { return only_instance<Torch>().describe(tensor); }

}  // namespace viewbridge::python
