#include "python/frameworks/framework.hpp"

#include "array/space.hpp"
#include "python/frameworks/current_streams.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {

nb::object Framework::share(nb::handle view) {
  nb::object array = wrap(hand_over(view, side_for(array_of(view))));
  admit_current_streams();  // its library may only just have started
  return array;
}

[[gnu::noinline]] Framework& framework_for(Library library, const vb_array& array) {
  switch (library) {
    case Library::numpy:
      return numpy_framework();
    case Library::torch:
      return torch_framework();
    case Library::cupy:
      return cupy_framework();
    case Library::jax:
      return jax_framework();
    case Library::dpnp:
      return dpnp_framework();
    default:
      if (!core::belongs_to_device(array.space)) return numpy_framework();
      return core::space_info(array.space).vendor == core::Vendor::sycl ? dpnp_framework()
                                                                        : cupy_framework();
  }
}

}  // namespace viewbridge::python
