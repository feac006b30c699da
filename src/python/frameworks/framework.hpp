// An array library that Views are handed to.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <memory>

#include "device/order/ordering.hpp"
#include "python/errors.hpp"
#include "python/only_instance.hpp"

namespace viewbridge::python {

inline bool has_weak_references(PyObject* object) {
  const Py_ssize_t offset = Py_TYPE(object)->tp_weaklistoffset;
  return offset != 0 &&
         *reinterpret_cast<PyObject**>(reinterpret_cast<char*>(object) + offset) != nullptr;
}

/// The state of a new array, to tell later whether it can pass for a new one.
class Snapshot {
 public:
  Snapshot() = default;
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  virtual ~Snapshot() = default;

  /// Whether nobody else holds the array or its memory, and nothing but its values has changed.
  virtual bool still_holds() const = 0;
};

class Framework {
 public:
  Framework() = default;
  Framework(const Framework&) = delete;
  Framework& operator=(const Framework&) = delete;
  virtual ~Framework() = default;

  /// Where this library works on the memory. Refuses what it cannot share.
  virtual core::Side side_for(const vb_array& array) const = 0;
  /// An array that holds `view` and shares its memory. Orders nothing.
  virtual nb::object wrap(nb::handle view) = 0;
  virtual nb::object copy(nb::handle view) = 0;
  /// Null where this version of the library does not reveal enough. It must not outlive `array`.
  virtual std::unique_ptr<Snapshot> snapshot(nb::handle /*array*/) { return nullptr; }

  nb::object share(nb::handle view);
};

/// Each imports its library on first use.
Framework& numpy_framework();
Framework& torch_framework();
Framework& cupy_framework();
Framework& jax_framework();
Framework& dpnp_framework();

enum class Library : std::uint8_t { numpy, torch, cupy, jax, dpnp, xp };

Framework& framework_for(Library library, const vb_array& array);

}  // namespace viewbridge::python
