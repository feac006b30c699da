// Small Python models, and Views to call them on.
#pragma once

#include <string>
#include <vector>

#include "python_code.hpp"
#include "spaces.hpp"

using Values = std::vector<double>;
using Vector = Kokkos::View<double*>;
using TorchVector = Kokkos::View<double*, TorchSpace>;
using Refused = vb::ConversionError;

/// `def f` with that source after its name, under `takes(options)`, in which `torch_or_dpnp` is
/// `torch_for()`.
inline vb::Function model(const std::string& options, const std::string& source) {
  execute("import torch\ntorch_or_dpnp = '" + torch_for() + "'\n@vb.takes(" + options + ")\ndef f" +
          source);
  return function("f");
}

inline Vector filled(const std::string& label, int extent, double value) {
  const Vector view(label, extent);
  Kokkos::deep_copy(view, value);
  return view;
}
