#include "python/protocols/tensor_import.hpp"

#include <optional>
#include <string>
#include <utility>

#include "array/errors.hpp"
#include "array/space.hpp"
#include "python/protocols/dlpack_import.hpp"
#include "python/sycl/torch_xpu.hpp"

namespace viewbridge::python {
namespace {

/// Looking a method up costs as much as calling it.
struct Tensors {
  nb::module_ torch = nb::module_::import_("torch");
  nb::object type = torch.attr("Tensor");
  nb::object parameter_type = torch.attr("nn").attr("Parameter");
  nb::object is_conj = type.attr("is_conj");
  nb::object is_neg = type.attr("is_neg");
  nb::object to_numpy = type.attr("numpy");
  nb::object storage_of = type.attr("untyped_storage");
  nb::object is_resizable = torch.attr("UntypedStorage").attr("resizable");
  const dlpack::ExchangeApi* exchange = dlpack::find_exchange_api(type);
};

const Tensors* tensors = nullptr;

nb::object ask(nb::handle method, nb::handle object) {
  return checked(PyObject_CallOneArg(method.ptr(), object.ptr()));
}

bool is_plain(nb::handle object) {
  return tensors != nullptr &&
         (object.type().is(tensors->type) || object.type().is(tensors->parameter_type));
}

/// DLPack has no word for a tensor's lazy bits, so its values would arrive with the wrong sign.
void require_resolved(nb::handle tensor, nb::handle is_lazy, const char* bit) {
  if (!ask(is_lazy, tensor).is(Py_True)) return;
  throw core::Refusal(
      std::string("expected a tensor whose memory holds its values, got one with ") + "the lazy " +
      bit + " bit. Call resolve_" + bit + "() on it.");
}

/// Holds the storage and not the tensor, which `set_` or `.data =` can point elsewhere.
std::optional<Imported> import_quickly(nb::handle tensor) {
  const dlpack::ExchangeApi* exchange = tensors->exchange;
  if (!is_plain(tensor) || exchange == nullptr || exchange->describe_object == nullptr) return {};
  dlpack::Tensor described{};
  if (exchange->describe_object(tensor.ptr(), &described) != 0) {
    PyErr_Clear();  // Python's protocol gives a better reason
    return {};
  }
  if (described.device.type != dlpack::cpu && described.device.type != dlpack::cuda) return {};
  vb_array array = dlpack::describe(described);
  // Pinned memory comes as the CPU's.
  if (array.space == VB_HOST_SPACE) dlpack::refine_cuda_space(array);
  return Imported(array, ask(tensors->storage_of, tensor));
}

/// Growing a tensor frees its memory, whoever holds it. Making a NumPy array of it is the one way
/// to turn that into an error, and works on the CPU only.
void forbid_resizing(nb::handle tensor, vb_dtype dtype) {
  nb::object plain = nb::borrow(tensor);
  if (!is_plain(tensor) || tensor.attr("requires_grad").is(Py_True)) plain = plain.attr("detach")();
  if (dtype.kind == VB_BFLOAT) plain = plain.attr("view")(tensors->torch.attr("int16"));
  ask(tensors->to_numpy, plain);
}

}  // namespace

bool is_tensor(nb::handle object) {
  return is_plain(object) || is_instance(object, "torch", "Tensor");
}

Imported import_tensor(nb::handle tensor, bool to_keep) {
  if (tensors == nullptr) tensors = new Tensors;
  std::optional<Imported> quick = import_quickly(tensor);
  if (!quick || quick->array.dtype.kind == VB_COMPLEX) {
    require_resolved(tensor, tensors->is_conj, "conj");
  }
  require_resolved(tensor, tensors->is_neg, "neg");
  Imported imported = quick ? std::move(*quick) : dlpack::import_object(tensor.attr("detach")());
  if (core::vendor_of(imported.array.space) == core::Vendor::sycl) {
    sycl::note_xpu_tensor(tensor, imported.array.device);
  }
  const bool on_cpu = !core::belongs_to_device(imported.array.space);
  if (to_keep && on_cpu && (!quick || ask(tensors->is_resizable, imported.owner).is(Py_True))) {
    forbid_resizing(tensor, imported.array.dtype);
  }
  return imported;
}

}  // namespace viewbridge::python
