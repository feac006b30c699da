#include "python/protocols/cuda_array_interface.hpp"

#include <cstdint>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/order/stream_scope.hpp"
#include "python/protocols/interface_dict.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

constexpr const char* name = "__cuda_array_interface__";

}  // namespace

nb::object export_cuda_array_interface(nb::handle view) {
  const vb_array& array = array_of(view);
  if (core::space_info(array.space).vendor != core::Vendor::cuda || array.dtype.kind == VB_BFLOAT) {
    deny_interface(name, array);
  }
  admit_default_stream(array);
  // Naming a stream would make CuPy wait on the host, and PyTorch would ignore it.
  core::order_after_queued(core::place_of(array), core::Side::device);
  mark_exported(view_of(view));
  nb::dict interface =
      write_interface(array, 3, core::element_count(array) != 0 ? array.data : nullptr);
  interface["stream"] = nb::none();
  return interface;
}

Imported import_cuda_array_interface(nb::handle object, nb::handle interface) {
  vb_array array = read_interface(name, interface, Unit::bytes);
  // The interface names no device.
  const auto location = core::cuda::locate(array.data);
  if (!location && core::element_count(array) != 0) {
    throw core::Refusal(std::string(name) + " gives the address " +
                        std::to_string(reinterpret_cast<std::uintptr_t>(array.data)) +
                        ", which is not CUDA memory.");
  }
  array.space = location ? location->space : VB_CUDA_SPACE;
  array.device = location ? location->device : 0;
  // Outside of a call with a stream, ordering covers them all.
  if (core::Stream* const stream = core::stream_at(core::place_of(array))) {
    std::uintptr_t named = 0;
    nb::try_cast(interface.attr("get")("stream"), named);
    stream->admit(reinterpret_cast<void*>(named), core::bindings.load()->keep(object.ptr()));
  }
  return {array, nb::borrow(object)};
}

}  // namespace viewbridge::python
