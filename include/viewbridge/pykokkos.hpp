// Opt-in, because it adds a name to the Kokkos namespace.
#pragma once

#include <viewbridge/viewbridge.hpp>

namespace Kokkos {

/// `viewbridge::to_python` under another name. Python reads it with `import viewbridge as pk`.
template <class ViewType>
viewbridge::Object to_pykokkos(const ViewType& view) {
  return viewbridge::to_python(view);
}

}  // namespace Kokkos
