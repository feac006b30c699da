// JAX copies or narrows what it cannot share, and says nothing. So each known cause is refused
// beforehand, and the result is checked for any other.
#include "python/frameworks/jax.hpp"

#include <cstdint>
#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "array/space.hpp"
#include "device/copies/cast.hpp"
#include "python/frameworks/framework.hpp"
#include "python/numpy_api.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

constexpr std::uint32_t cpu_alignment = 64;
constexpr std::uint32_t gpu_alignment = 16;

bool jax_can_read(std::int32_t space) {
  return core::space_info(space).vendor != core::Vendor::sycl || !core::belongs_to_device(space);
}

std::uint32_t alignment_for(const vb_array& array) {
  return core::belongs_to_device(array.space) ? gpu_alignment : cpu_alignment;
}

void require_same_dtype(const vb_array& array, nb::handle found) {
  if (found.equal(nb::handle(reinterpret_cast<PyObject*>(numpy_dtype(array.dtype))))) return;
  throw core::Refusal(
      std::string("JAX would narrow ") + core::info(array.dtype).name + " to " + text_of(found) +
      ", since its 64-bit mode is off. Call jax.config.update('jax_enable_x64', "
      "True), or cast the array" +
      (core::precision_of(array.dtype) != 0 ? ", as takes does with dtype='float32'." : "."));
}

class Jax final : public Framework {
 public:
  core::Side side_for(const vb_array& array) const override {
    if (!jax_can_read(array.space)) refuse_space(array, "JAX", "Use to_dpnp, or pass copy=True");
    if (!core::is_compact(array) || core::has_negative_stride(array)) {
      throw core::Refusal("JAX has no padded, repeated or negative strides, got " +
                          text_of(strides_of(array)) + " for shape " + text_of(shape_of(array)) +
                          ". Pass copy=True.");
    }
    core::require_alignment(alignment_for(array), array);
    return core::belongs_to_device(array.space) ? core::Side::device : core::Side::host;
  }

  nb::object wrap(nb::handle view) override {
    vb_array array = array_of(view);
    const nb::module_ jax = nb::module_::import_("jax");
    const nb::handle dtype = reinterpret_cast<PyObject*>(numpy_dtype(array.dtype));
    require_same_dtype(array, jax.attr("dtypes").attr("canonicalize_dtype")(dtype));
    // JAX takes only legacy capsules, which cannot say read-only. But it never writes.
    array.readonly = 0;
    // A call tells from the references to its View whether JAX is done with the memory.
    if (view_of(view).role == Role::lent) array.owner = view.ptr();
    if (core::is_dense(array, VB_LAYOUT_RIGHT) || core::element_count(array) == 0) {
      array = core::packed(array, VB_LAYOUT_RIGHT);
    }
    nb::object result = nb::module_::import_("jax.dlpack")
                            .attr("from_dlpack")(make_view(array, view_of(view).role));
    require_same_dtype(array, result.attr("dtype"));
    if (core::element_count(array) != 0 &&
        nb::cast<std::uintptr_t>(result.attr("unsafe_buffer_pointer")()) !=
            reinterpret_cast<std::uintptr_t>(array.data)) {
      throw core::Refusal("JAX copied " + mention(array) + ", with strides " +
                          text_of(strides_of(array)) + ", and did not share it. Pass copy=True.");
    }
    return result;
  }

  nb::object copy(nb::handle view) override {
    vb_array array = array_of(view);
    array.layout = VB_LAYOUT_RIGHT;
    const bool stays = core::belongs_to_device(array.space) && jax_can_read(array.space);
    return share(copy_view(array, stays ? core::place_of(array) : core::host_place));
  }
};

}  // namespace

Framework& jax_framework() { return only_instance<Jax>(); }

bool jax_can_share(const vb_array& array) {
  return core::is_dense(array, VB_LAYOUT_RIGHT) &&
         reinterpret_cast<std::uintptr_t>(array.data) % alignment_for(array) == 0;
}

nb::object enter_jax_device(nb::handle array) {
  nb::object scope = nb::module_::import_("jax").attr("default_device")(array.attr("device"));
  scope.attr("__enter__")();
  return scope;
}

void wait_for_jax(nb::handle arrays) {
  nb::module_::import_("jax").attr("block_until_ready")(arrays);
}

void wait_for_all_of_jax(core::Side side) {
  const nb::module_ jax = nb::module_::import_("jax");
  wait_for_jax(jax.attr("live_arrays")(side == core::Side::host ? "cpu" : "gpu"));
  jax.attr("effects_barrier")();
}

}  // namespace viewbridge::python
