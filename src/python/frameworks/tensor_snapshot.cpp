#include "python/frameworks/tensor_snapshot.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "array/array.hpp"
#include "python/frameworks/probe_snapshot.hpp"

namespace viewbridge::python {
namespace {

/// The first bytes of the C++ object behind a tensor or a storage. They are only ever compared.
template <std::size_t Size>
class Head {
 public:
  explicit Head(nb::handle object)
      : address_(reinterpret_cast<const void*>(nb::cast<std::uintptr_t>(object.attr("_cdata")))) {
    std::memcpy(bytes_.data(), address_, Size);
  }

  bool is_unchanged() const { return std::memcmp(bytes_.data(), address_, Size) == 0; }

 private:
  const void* address_;
  std::array<char, Size> bytes_{};
};

/// Asking Python about references, gradients, hooks and names takes nine calls, which cost more
/// than a new tensor. But both C++ objects begin with their reference counts, and a tensor goes on
/// with pointers to its storage and to its autograd and naming state, which start out null.
class TensorSnapshot final : public ProbeSnapshot {
 public:
  TensorSnapshot(nb::handle tensor, nb::object storage, const dlpack::ExchangeApi* exchange)
      : ProbeSnapshot(tensor),
        tensor_(tensor.ptr()),
        exchange_(exchange),
        tensor_head_(tensor),
        storage_head_(storage) {
    if (exchange != nullptr) {
      if (exchange->describe_object(tensor_, &made_) != 0) throw nb::python_error();
      std::copy_n(made_.extents, made_.rank, extents_.begin());
      std::copy_n(made_.strides, made_.rank, strides_.begin());
    } else {
      for (const char* name : {"data_ptr", "shape", "stride", "dtype"}) probe(name);
    }
    if (tensor.attr("is_complex")().is(Py_True)) probe("is_conj");
    hold_and_watch(std::move(storage));
    seal();
  }

  bool still_holds() const override {
    return tensor_head_.is_unchanged() && storage_head_.is_unchanged() &&
           ProbeSnapshot::still_holds() && (exchange_ == nullptr || has_same_elements());
  }

 private:
  bool has_same_elements() const {
    dlpack::Tensor now{};
    if (exchange_->describe_object(tensor_, &now) != 0) {
      PyErr_Clear();
      return false;
    }
    return now.data == made_.data && now.byte_offset == made_.byte_offset &&
           now.kind == made_.kind && now.bits == made_.bits && now.rank == made_.rank &&
           std::equal(now.extents, now.extents + now.rank, extents_.begin()) &&
           std::equal(now.strides, now.strides + now.rank, strides_.begin());
  }

  PyObject* tensor_;
  const dlpack::ExchangeApi* exchange_;
  Head<5 * sizeof(void*)> tensor_head_;
  Head<2 * sizeof(void*)> storage_head_;
  dlpack::Tensor made_{};
  core::Axes extents_{};
  core::Axes strides_{};
};

std::unique_ptr<Snapshot> snapshot_of(nb::handle tensor, const dlpack::ExchangeApi* exchange) {
  return std::make_unique<TensorSnapshot>(tensor, tensor.attr("untyped_storage")(), exchange);
}

/// Add a version here once tests/python/function/test_reuse.py has passed with it.
bool is_tested(nb::handle torch) {
  const std::string version = text_of(torch.attr("__version__"));
  constexpr std::array tested{"2.11.", "2.16."};
  return std::any_of(tested.begin(), tested.end(),
                     [&](const char* start) { return version.rfind(start, 0) == 0; });
}

}  // namespace

TensorSnapshots::TensorSnapshots(nb::handle torch, const dlpack::ExchangeApi* exchange)
    : exchange_(exchange), reliable_(is_tested(torch) && notices_changes(torch)) {}

/// PyTorch does not promise what those first bytes hold, and a build of a tested version may
/// differ, so try three kinds of change once.
bool TensorSnapshots::notices_changes(nb::handle torch) const {
  using Change = nb::object (*)(nb::handle tensor);
  const auto notices = [&](Change change) {
    const nb::object tensor =
        torch.attr("from_numpy")(nb::module_::import_("numpy").attr("zeros")(2));
    const auto snapshot = snapshot_of(tensor, exchange_);
    const nb::object kept = change(tensor);
    return !snapshot->still_holds();
  };
  const std::array<Change, 3> changes{
      [](nb::handle tensor) { return tensor.attr("detach")(); },
      [](nb::handle tensor) {
        return nb::module_::import_("torch.utils.dlpack").attr("to_dlpack")(tensor);
      },
      [](nb::handle tensor) {
        for (const bool required : {true, false}) tensor.attr("requires_grad") = required;
        return nb::object();
      }};
  try {
    return std::all_of(changes.begin(), changes.end(), notices);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    return false;
  }
}

std::unique_ptr<Snapshot> TensorSnapshots::take(nb::handle tensor) const {
  return reliable_ ? snapshot_of(tensor, exchange_) : nullptr;
}

}  // namespace viewbridge::python
