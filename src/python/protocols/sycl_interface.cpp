#include "python/protocols/sycl_interface.hpp"

#include <string>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "python/protocols/interface_dict.hpp"
#include "python/sycl/sycl_queues.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

constexpr const char* sycl_attribute = "__sycl_usm_array_interface__";

nb::dict write_sycl_interface(const vb_array& array, nb::handle queue) {
  const core::ByteRange range = core::byte_range(array);
  nb::dict interface = write_interface(array, 1, range.begin);
  if (!interface["strides"].is_none()) interface["strides"] = tuple_of(array.strides, array.rank);
  interface["offset"] = (static_cast<char*>(array.data) - range.begin) / array.dtype.itemsize;
  interface["syclobj"] = queue;
  return interface;
}

/// dpctl's object for the first byte. It knows the kind of memory, and has a queue for any syclobj.
nb::object first_byte(const vb_array& array, nb::handle syclobj) {
  const nb::object carrier = nb::module_::import_("types").attr("SimpleNamespace")();
  carrier.attr(sycl_attribute) =
      write_sycl_interface(core::as_bytes(array, {static_cast<char*>(array.data), 1}), syclobj);
  return nb::module_::import_("dpctl.memory").attr("as_usm_memory")(carrier);
}

std::int32_t space_of(nb::handle memory) {
  const std::string kind = text_of(memory.attr("get_usm_type")());
  if (kind == "shared") return VB_SYCL_SHARED_USM_SPACE;
  return kind == "host" ? VB_SYCL_HOST_USM_SPACE : VB_SYCL_DEVICE_USM_SPACE;
}

}  // namespace

nb::object export_sycl_interface(nb::handle view) {
  const vb_array& array = array_of(view);
  if (core::space_info(array.space).vendor != core::Vendor::sycl || array.dtype.kind == VB_BFLOAT) {
    deny_interface(sycl_attribute, array);
  }
  const nb::object queue = sycl::queue_of(array);
  core::order_after_queued(core::place_of(array), core::Side::device);
  mark_exported(view_of(view));
  return write_sycl_interface(array, queue);
}

nb::object usm_memory_of(nb::handle bytes, nb::handle queue) {
  const nb::object carrier = nb::module_::import_("types").attr("SimpleNamespace")();
  carrier.attr("view") = bytes;
  carrier.attr(sycl_attribute) = write_sycl_interface(array_of(bytes), queue);
  mark_exported(view_of(bytes));
  try {
    return nb::module_::import_("dpctl.memory").attr("as_usm_memory")(carrier);
  } catch (const nb::python_error& error) {
    // dpctl calls the interface malformed if the queue's context does not know the address.
    if (!error.matches(PyExc_ValueError)) throw;
    throw core::Refusal(
        "expected SYCL memory of its platform's default context, got another. Allocate the View "
        "on an instance of that context.");
  }
}

Imported import_sycl_interface(nb::handle object, nb::handle interface) {
  vb_array array = read_interface(sycl_attribute, interface, Unit::elements);
  array.space = VB_SYCL_DEVICE_USM_SPACE;
  nb::object queue = interface["syclobj"];
  if (array.data != nullptr) {
    const nb::object memory = first_byte(array, queue);
    array.space = space_of(memory);
    if (!nb::hasattr(queue, "submit")) queue = memory.attr("sycl_queue");
  } else if (!nb::hasattr(queue, "submit")) {
    queue = sycl::default_queue(0);
  }
  array.device = sycl::device_of(queue);
  return {array, sycl::hold_with_queue(object, queue)};
}

void refine_sycl_space(vb_array& array) {
  if (array.data == nullptr) return;
  if (const auto location = core::locate(core::Vendor::sycl, array.data)) {
    array.space = location->space;
    array.device = location->device;
  } else if (sycl::device_count() > 0) {
    array.space = space_of(first_byte(array, sycl::default_queue(array.device)));
  }
}

}  // namespace viewbridge::python
