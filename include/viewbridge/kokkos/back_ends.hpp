// The back ends that this Kokkos was built with.
#pragma once

#include <viewbridge/abi.h>

#include <Kokkos_Core.hpp>
#include <viewbridge/process/attributes.hpp>

namespace viewbridge::detail {

/// In the order in which Kokkos chooses its default.
VIEWBRIDGE_LOCAL inline constexpr const char* back_ends[] = {
#ifdef KOKKOS_ENABLE_CUDA
    "Cuda",
#endif
#ifdef KOKKOS_ENABLE_HIP
    "HIP",
#endif
#ifdef KOKKOS_ENABLE_SYCL
    "SYCL",
#endif
#ifdef KOKKOS_ENABLE_OPENMPTARGET
    "OpenMPTarget",
#endif
#ifdef KOKKOS_ENABLE_OPENMP
    "OpenMP",
#endif
#ifdef KOKKOS_ENABLE_THREADS
    "Threads",
#endif
#ifdef KOKKOS_ENABLE_HPX
    "HPX",
#endif
#ifdef KOKKOS_ENABLE_SERIAL
    "Serial",
#endif
    nullptr};

#if defined(KOKKOS_ENABLE_OPENMP) && defined(_OPENMP)
inline constexpr int openmp_version = _OPENMP;
#else
inline constexpr int openmp_version = VB_ANY;
#endif

}  // namespace viewbridge::detail
