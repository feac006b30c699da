// dpctl's devices and queues. A device's number is its place in `dpctl.get_devices()`, as in
// DLPack.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

#include "python/errors.hpp"

namespace viewbridge::python::sycl {

/// 0 without dpctl. The first call imports it.
std::int32_t device_count();
std::int32_t default_device();
nb::object default_queue(std::int32_t device);

/// Refuses a queue whose memory the device's default queue could not reach.
std::int32_t device_of(nb::handle queue);

/// An owner that holds `producer`. For as long as it lives, `wait` covers `queue`.
nb::object hold_with_queue(nb::handle producer, nb::handle queue);

/// The queue that the memory came with, or else its device's default one.
nb::object queue_of(const vb_array& array);

/// Waits for the queues that are known on `device`, or on all for VB_ANY. Imports nothing.
void wait(std::int32_t device);

}  // namespace viewbridge::python::sycl
