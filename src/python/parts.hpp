// The parts of the extension module that export nothing else, by the file that defines each.
#pragma once

#include "python/errors.hpp"

namespace viewbridge::python {

// view/
void add_view(nb::module_& module);         // view_type.cpp: `View` and its enumerations
void add_conversions(nb::module_& module);  // conversions.cpp: `asview`, `to_numpy` and the like
void add_allocators(nb::module_& module);   // allocators.cpp: `zeros`, `empty`, mirrors and copies
void add_pickling(nb::module_& module);     // pickling.cpp

// host/
void add_lifecycle(nb::module_& module);  // lifecycle.cpp: starts, fences and stops each Kokkos
void add_c_api(nb::module_& module);      // c_api.cpp: the capsule that holds the `vb_api` table

// recording/
void add_gather(nb::module_& module);   // gather.cpp
void add_replay(nb::module_& module);   // replay.cpp
void add_figures(nb::module_& module);  // figures.cpp

// Each of these is in its folder's bindings.cpp.
void add_tools(nb::module_& module);
void add_linalg(nb::module_& module);
void add_network(nb::module_& module);

}  // namespace viewbridge::python
