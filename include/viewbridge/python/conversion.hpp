// Views to Python objects and back, without a copy.
#pragma once

#include <utility>
#include <viewbridge/python/api.hpp>
#include <viewbridge/python/export_view.hpp>
#include <viewbridge/kokkos/import_view.hpp>
#include <viewbridge/kokkos/instance.hpp>
#include <viewbridge/python/owner.hpp>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/python/object.hpp>

namespace viewbridge {

/// A `viewbridge.View` over the same memory, which it keeps alive. `in(view)` makes it read-only.
/// An unmanaged View is only borrowed.
template <class View>
Object to_python(const View& view) {
  const Gil gil;
  return detail::export_view(view, nullptr);
}

/// The same, and keeps `owner` alive too: a Python object, or a C++ value such as a shared_ptr.
template <class View, class Owner>
Object to_python(const View& view, Owner&& owner) {
  const Gil gil;
  const Object held = detail::hold(std::forward<Owner>(owner));
  return detail::export_view(view, held.get());
}

/// A View over any array's memory, which it keeps alive. Throws ConversionError, and never copies.
template <class View>
View from_python(PyObject* object) {
  static_assert(detail::is_view<View>, "viewbridge::from_python makes a View or DynRankView");
  const Gil gil;
  // A null pointer is usually the result of a failed call, whose error says more.
  if (object == nullptr && PyErr_Occurred() != nullptr) detail::throw_python_error("from_python");
  return detail::import_view<View>("from_python", object, nullptr);
}

/// Orders `execution_space` after the work that is pending on an array.
template <class ExecutionSpace>
void wait(const ExecutionSpace& execution_space, PyObject* array) {
  static_assert(Kokkos::is_execution_space<ExecutionSpace>::value,
                "viewbridge::wait takes an execution space instance first");
  const Gil gil;
  const vb_instance instance = detail::describe_instance(execution_space);
  detail::check(detail::api().wait(detail::runtime(), &instance, array), "wait");
}

}  // namespace viewbridge
