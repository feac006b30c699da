// dpctl's devices and queues. A device's number is its `get_device_id()`, as in DLPack.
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

/// An owner that holds `producer`. For as long as it lives, `wait_for_queues` covers `queue`.
nb::object hold_with_queue(nb::handle producer, nb::handle queue);

/// `view` is new memory on the device of `original`. Gives a View of it with the queue that
/// `original` came with, so that dpnp can combine the two.
nb::object with_queue_of(const vb_array& original, nb::object view);

/// The queue that the memory came with, or else its device's default one. A call with an instance
/// follows it from then on. dpnp is not moved to the instance's queue, since it refuses to combine
/// arrays of two queues, and a model's weights are on the default one.
nb::object queue_of(const vb_array& array);

/// The same for an array that DLPack takes to some library, if that could be one of dpctl's.
void expect_work_on(const vb_array& array);

/// Whether dpctl may have work on a queue that is known.
bool has_queues();
/// Waits for all of those, on any device. Imports nothing.
void wait_for_queues();

}  // namespace viewbridge::python::sycl
