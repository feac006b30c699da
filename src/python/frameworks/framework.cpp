#include "python/frameworks/framework.hpp"

#include "core/space.hpp"
#include "python/view.hpp"

namespace viewbridge::python {

nb::object Framework::share(nb::handle view) {
  return wrap(hand_over(view, side_for(array_of(view))));
}

Framework& framework_for(Library library, const vb_array& array) {
  switch (library) {
    case Library::numpy:
      return numpy_framework();
    case Library::torch:
      return torch_framework();
    case Library::cupy:
      return cupy_framework();
    default:
      return core::belongs_to_device(array.space) ? cupy_framework() : numpy_framework();
  }
}

}  // namespace viewbridge::python
