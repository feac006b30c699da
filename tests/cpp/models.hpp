// Small Python models, and Views to call them on.
#pragma once

#include <string>
#include <vector>

#include "python_code.hpp"

using Values = std::vector<double>;
using Vector = Kokkos::View<double*>;
using Refused = vb::ConversionError;

/// `def f` with that source after its name, under `takes(options)`.
inline vb::Function model(const std::string& options, const std::string& source) {
  execute("import torch\n@vb.takes(" + options + ")\ndef f" + source);
  return function("f");
}

inline Vector filled(const std::string& label, int extent, double value) {
  const Vector view(label, extent);
  Kokkos::deep_copy(view, value);
  return view;
}
