// Teaches the core's headers Kokkos's types.
#pragma once

#include <viewbridge/kokkos/attach.hpp>
#include <viewbridge/kokkos/describe_view.hpp>
#include <viewbridge/kokkos/dual_view.hpp>
#include <viewbridge/kokkos/held_view.hpp>
#include <viewbridge/kokkos/import_view.hpp>
#include <viewbridge/kokkos/instance.hpp>
