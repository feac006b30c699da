#include <optional>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "array/space.hpp"
#include "python/frameworks/framework.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/sycl_interface.hpp"
#include "python/sycl/sycl_queues.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;

bool is_sycl(const vb_array& array) {
  return core::space_info(array.space).vendor == core::Vendor::sycl;
}

nb::module_ import_dpnp() {
  try {
    return nb::module_::import_("dpnp");
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) throw;
    throw core::Refusal("this needs dpnp, which did not import (" + text_of(error.value()) +
                        "). Run pip install dpnp.");
  }
}

class Dpnp final : public Framework {
 public:
  core::Side side_for(const vb_array& array) const override {
    if (!is_sycl(array)) refuse_space(array, "dpnp", "Use to_xp, or pass copy=True");
    if (array.dtype.kind == VB_BFLOAT) throw core::Refusal("dpnp has no bfloat16. Cast the array.");
    core::require_natural_alignment(array);
    return core::Side::device;
  }

  // `dpnp.asarray` copies from the USM interface, and `dpnp.from_dlpack` changes the queue.
  nb::object wrap(nb::handle view) override {
    const vb_array& array = array_of(view);
    const nb::module_ dpnp = import_dpnp();
    const nb::handle dtype = reinterpret_cast<PyObject*>(numpy_dtype(array.dtype));
    const nb::object queue = sycl::queue_of(array);
    if (core::element_count(array) == 0) {
      return dpnp.attr("empty")(shape_of(array), "dtype"_a = dtype, "sycl_queue"_a = queue);
    }
    const core::ByteRange range = core::byte_range(array);
    const nb::object bytes = make_view(core::as_bytes(array, range), view_of(view).role);
    nb::object result = dpnp.attr("ndarray")(
        shape_of(array), dtype, "buffer"_a = usm_memory_of(bytes, queue),
        "offset"_a = (static_cast<char*>(array.data) - range.begin) / array.dtype.itemsize,
        "strides"_a = strides_in(dpnp, array), "sycl_queue"_a = queue);
    if (array.readonly != 0) result.attr("flags")["W"] = false;
    return result;
  }

  nb::object copy(nb::handle view) override {
    const vb_array& array = array_of(view);
    const core::Place place =
        is_sycl(array) ? core::place_of(array) : core::choose_place(VB_SYCL_DEVICE_USM_SPACE);
    return share(sycl::with_queue_of(array, copy_view(array, place)));
  }

 private:
  /// Older versions count strides in elements.
  nb::object strides_in(nb::handle dpnp, const vb_array& array) {
    if (!counts_bytes_) {
      counts_bytes_ =
          dpnp.attr("empty")(2, "dtype"_a = "int32").attr("strides")[0].equal(nb::int_(4));
    }
    return *counts_bytes_ ? strides_of(array) : tuple_of(array.strides, array.rank);
  }

  std::optional<bool> counts_bytes_;
};

}  // namespace

Framework& dpnp_framework() { return only_instance<Dpnp>(); }

}  // namespace viewbridge::python
