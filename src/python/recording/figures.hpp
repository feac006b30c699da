// The figures of a shadow, for replay and for plots.
#pragma once

#include <nanobind/nanobind.h>

namespace viewbridge::python {

void add_figures(nanobind::module_& module);

}  // namespace viewbridge::python
