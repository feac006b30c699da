// The object behind `viewbridge.View`: a description of memory, and references that keep it alive.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <utility>

#include "core/ordering.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// What a View stands for, which decides what its death has to order.
enum class Role : std::uint8_t {
  /// Lent for one call, which does its own ordering.
  lent,
  /// Python's libraries may have queued work on it. A bare call from C++ has no other hook on
  /// return than the death of its arguments.
  shared,
  /// As `shared`, and behind a host array.
  read_on_host,
  /// Behind a Kokkos View. Its owner may reuse the memory as soon as it dies.
  used_by_kokkos,
};

struct View {
  PyObject base;
  vb_array array;
  PyObject* weak_references;
  Role role;
  bool is_exported;
};

/// Set when the module is imported.
extern PyTypeObject* view_type;

inline bool is_view(nb::handle object) { return Py_IS_TYPE(object.ptr(), view_type); }
inline View& view_of(nb::handle object) { return *reinterpret_cast<View*>(object.ptr()); }
inline const vb_array& array_of(nb::handle view) { return view_of(view).array; }

nb::object make_view(const vb_array& array, Role role);
void destroy_view(PyObject* object);
void set_role(View& view, Role role);

/// Notes that a library holds an array over `view`, whose memory must not change from now on.
void mark_exported(View& view);

inline Role role_for(core::Side reader) {
  return reader == core::Side::host ? Role::read_on_host : Role::shared;
}

/// Orders `reader` after the work queued on a View, and returns the View that it should hold.
nb::object hand_over(nb::handle view, core::Side reader);

/// Takes references to whatever keeps `source` alive.
inline void hold_memory(View& view, const vb_array& source) {
  view.array.runtime = source.runtime;
  view.array.allocation = source.allocation;
  view.array.owner = source.owner;
  if (source.allocation != nullptr) source.runtime->retain(source.allocation);
  Py_XINCREF(source.owner);
}

inline void drop_memory(View& view) {
  if (void* allocation = std::exchange(view.array.allocation, nullptr)) {
    view.array.runtime->release(allocation);
  }
  Py_CLEAR(view.array.owner);
}

/// Never null: given a null pointer, NumPy would allocate, even for an empty array.
void* readable_address(const vb_array& array);

nb::object shape_of(const vb_array& array);
nb::object strides_of(const vb_array& array);
nb::object label_of(const vb_array& array);

/// The label in quotes, or "the array", for messages.
std::string mention(const vb_array& array);

/// Refuses memory that the host cannot read.
void require_host_readable(const vb_array& array, const char* remedy);

}  // namespace viewbridge::python
