// Results, as arrays of the first argument's library.
#pragma once

#include <cstdint>

#include "array/space.hpp"
#include "device/cuda/driver.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

enum class Maker : std::uint8_t { numpy, torch, cupy, jax, numba, viewbridge };

Maker maker_of(nb::handle array);

/// The library's own where it has one, and otherwise the legacy stream. The context is current.
cuda::Handle current_stream(Maker maker, std::int32_t device);

struct NewArray {
  nb::object object;
  void* data;
};

/// With the type, extents and strides of `pattern`, which has no gaps.
NewArray allocate_result(Maker maker, const vb_array& pattern, const core::Place& place,
                         cuda::Handle stream);

/// Once the work on it is queued. `model` is the argument whose NumPy subclass it takes.
nb::object present_result(Maker maker, nb::object result, nb::handle model);

}  // namespace viewbridge::python
