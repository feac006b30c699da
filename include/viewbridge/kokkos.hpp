// All of core.hpp, on Views, packs, DualViews and execution space instances. It needs no Python.
#pragma once

#include <viewbridge/core.hpp>
#include <viewbridge/kokkos/views.hpp>
