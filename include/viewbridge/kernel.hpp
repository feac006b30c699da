// What the header of a network that runs inside a kernel includes. See viewbridge_add_model.
#pragma once

// Intel's compiler reorders arithmetic by default. It ignores this on a device.
#if defined(__INTEL_LLVM_COMPILER) && !defined(__SYCL_DEVICE_ONLY__)
#include <Kokkos_Core.hpp>
#pragma float_control(precise, on, push)
#endif

#include <viewbridge/core.hpp>
#include <viewbridge/kernel/layer.hpp>
#include <viewbridge/kernel/model.hpp>
#include <viewbridge/kernel/steps.hpp>

#if defined(__INTEL_LLVM_COMPILER) && !defined(__SYCL_DEVICE_ONLY__)
#pragma float_control(pop)
#endif
