// The object behind `viewbridge.View`: a description of memory, and references that keep it alive.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <utility>

#include "array/ownership.hpp"
#include "device/backend.hpp"
#include "device/order/ordering.hpp"
#include "python/errors.hpp"
#include "python/tools/allocation_event.hpp"
#include "python/view/departure.hpp"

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
  Origin origin;
  Role role;
  bool is_exported;
};

/// The owner of memory that viewbridge allocated.
struct OwnedMemory {
  static constexpr const char* capsule_name = "viewbridge.memory";

  core::Memory memory;
  nb::object label;
  std::unique_ptr<AllocationEvent> event;
};

/// Set when the module is imported.
extern PyTypeObject* view_type;
/// The class of the Views that extension modules hand over. `import kokkos` makes it its own.
extern PyTypeObject* extension_view_type;

inline bool is_view(nb::handle object) { return PyObject_TypeCheck(object.ptr(), view_type) != 0; }
inline View& view_of(nb::handle object) { return *reinterpret_cast<View*>(object.ptr()); }
inline const vb_array& array_of(nb::handle view) { return view_of(view).array; }

using core::is_borrowed;

template <class Function, class... Extras>
void add_method(const char* name, Function function, const Extras&... extras) {
  nb::cpp_function_def(function, nb::scope(reinterpret_cast<PyObject*>(view_type)), nb::name(name),
                       nb::is_method(), extras...);
}

nb::object make_view(const vb_array& array, Role role, PyTypeObject* type = view_type);
/// A View of some or all of the memory of `parent`, which Python has asked for.
nb::object derive_view(nb::handle parent, const vb_array& array, Role role = Role::shared);
void destroy_view(PyObject* object);
void set_role(View& view, Role role);

/// Notes that a library holds an array over `view`, whose memory must not change from now on.
void mark_exported(View& view);

inline Role role_for(core::Side reader) {
  return reader == core::Side::host ? Role::read_on_host : Role::shared;
}

/// Orders `reader` after the work queued on a View, and returns the View that it should hold.
nb::object hand_over(nb::handle view, core::Side reader);

/// Inside a call with a stream, for a reader that names none and so uses the default one.
void admit_default_stream(const vb_array& array);

/// Takes references to whatever keeps `source` alive.
inline void hold_memory(View& view, const vb_array& source) {
  view.array.runtime = source.runtime;
  view.array.allocation = source.allocation;
  view.array.owner = source.owner;
  view.array.keeper = source.keeper;
  vb_retain(source.keeper);
  if (source.allocation != nullptr) source.runtime->retain(source.allocation);
  Py_XINCREF(source.owner);
}

inline void drop_memory(View& view) {
  if (void* allocation = std::exchange(view.array.allocation, nullptr)) {
    view.array.runtime->release(allocation);
  }
  Py_CLEAR(view.array.owner);
  vb_release(std::exchange(view.array.keeper, nullptr));
}

/// Never null: given a null pointer, NumPy would allocate, even for an empty array.
void* readable_address(const vb_array& array);

nb::object tuple_of(const std::int64_t* values, int count);
nb::object shape_of(const vb_array& array);
nb::object strides_of(const vb_array& array);
nb::object label_of(const vb_array& array);
std::string label_of_owner(PyObject* owner);

/// The label in quotes, or "the array", for messages.
std::string mention(const vb_array& array);

/// Refuses memory that `reader` cannot read.
[[noreturn]] void refuse_space(const vb_array& array, const char* reader, const char* remedy);

/// Refuses memory that the host cannot read.
void require_host_readable(const vb_array& array,
                           const char* remedy = "copy it with to_numpy(copy=True)");

}  // namespace viewbridge::python
