#include "python/function/dropped_result.hpp"

#include "array/errors.hpp"

namespace viewbridge::python {

void require_body_ran(nb::handle result) {
  const bool is_generator = PyGen_CheckExact(result.ptr());
  if (!is_generator && !PyCoro_CheckExact(result.ptr()) && !PyAsyncGen_CheckExact(result.ptr())) {
    return;
  }
  if (is_generator) {
    const nb::object state = nb::module_::import_("inspect").attr("getgeneratorstate")(result);
    if (text_of(state) != "GEN_CREATED" || text_of(result.attr("__name__")) == "<genexpr>") return;
  }
  if (PyCoro_CheckExact(result.ptr())) result.attr("close")();  // or Python would warn as well
  throw core::Refusal("the function gave a " + class_name(result) +
                      ", so its body has not run. Remove yield or async from it, or call it from "
                      "a plain function that runs it to its end.");
}

void require_no_jax_arrays(nb::handle result, bool has_writable_scalar) {
  const nb::handle jax = PyDict_GetItemString(PyImport_GetModuleDict(), "jax");
  if (!jax.is_valid() || !nb::hasattr(jax, "tree_util")) return;
  for (const nb::handle leaf : jax.attr("tree_util").attr("tree_leaves")(result)) {
    if (!is_instance(leaf, "jax", "Array")) continue;
    if (!has_writable_scalar && nb::cast<int>(leaf.attr("ndim")) == 0) continue;
    throw core::Refusal("the function returned a JAX array of shape " +
                        text_of(leaf.attr("shape")) +
                        ", which has nowhere to go. Pass the View that it is for with "
                        "viewbridge::out, or return None.");
  }
}

}  // namespace viewbridge::python
