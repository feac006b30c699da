#include "python/sycl/torch_xpu.hpp"

#include <viewbridge/abi.h>

#include <map>
#include <set>

#include "device/order/stream_scope.hpp"
#include "python/only_instance.hpp"

namespace viewbridge::python::sycl {
namespace {

struct XpuIndices : std::map<std::int32_t, std::int32_t> {};

}  // namespace

nb::object started_xpu() {
  const nb::handle xpu = PyDict_GetItemString(PyImport_GetModuleDict(), "torch.xpu");
  const nb::object has_started =
      xpu ? nb::getattr(xpu, "is_initialized", nb::handle()) : nb::object();
  return has_started && has_started().is(Py_True) ? nb::borrow(xpu) : nb::object();
}

void note_xpu_tensor(nb::handle tensor, std::int32_t device) {
  if (xpu_index_of(device) != VB_ANY) return;
  std::int32_t index = 0;
  if (nb::try_cast(tensor.attr("device").attr("index"), index)) {
    only_instance<XpuIndices>().emplace(device, index);
  }
}

std::int32_t xpu_index_of(std::int32_t device) {
  const XpuIndices& known = only_instance<XpuIndices>();
  const auto found = known.find(device);
  return found != known.end() ? found->second : VB_ANY;
}

void wait_for_torch(std::int32_t device) {
  const nb::object xpu = started_xpu();
  if (!xpu) return;
  std::set indices{nb::cast<std::int32_t>(xpu.attr("current_device")())};
  for (const auto& known : only_instance<XpuIndices>()) indices.insert(known.second);
  const bool has_instance = core::stream_at({nullptr, VB_SYCL_DEVICE_USM_SPACE, device}) != nullptr;
  for (const std::int32_t index : indices) {
    has_instance ? xpu.attr("current_stream")(index).attr("synchronize")()
                 : xpu.attr("synchronize")(index);
  }
}

}  // namespace viewbridge::python::sycl
