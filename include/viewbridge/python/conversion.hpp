// Views to Python objects and back, without a copy.
#pragma once

#include <string>
#include <utility>
#include <viewbridge/kokkos/views.hpp>
#include <viewbridge/python/api.hpp>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/python/object.hpp>

namespace viewbridge {
namespace detail {

/// The caller holds the GIL, as for the next.
inline Object export_array(vb_array array, const Kept& owner) {
  // An AnyView may have an owner already.
  const Kept both(owner && array.keeper != nullptr
                      ? new Boxed<std::pair<Kept, Kept>>(owner, Kept::share(array.keeper))
                      : nullptr);
  if (owner) array.keeper = both ? both.get() : owner.get();
  PyObject* result = nullptr;
  check(api().to_python(&array, &result), "to_python");
  return Object::steal(result);
}

/// `kept`, if given, shares the reference count.
template <class View>
View import_view(const char* context, PyObject* object, Tracker* kept = nullptr) {
  vb_array array{};
  check(api().from_python(context, object, Parameter<View>::wanted().requirement, &array), context);
  const Kept keeper(array.keeper);
  View view = in_context([context] { return context; }, [&] { return view_of<View>(array); });
  if (kept != nullptr) {
    *kept = track(View::memory_traits::is_unmanaged ? record_for(array) : record_of(view));
  }
  return view;
}

}  // namespace detail

/// A `viewbridge.View` over the same memory, which it keeps alive. `in(view)` makes it read-only.
/// An unmanaged View is only borrowed.
template <class View>
Object to_python(const View& view) {
  static_assert(!detail::is_container<View>, "viewbridge: to_python takes AnyView(container)");
  vb_array array{};
  detail::describe(view, array);
  const Gil gil;
  return detail::export_array(array, {});
}

/// The same, and keeps `owner` alive too: a Python object, or a C++ value such as a shared_ptr.
template <class View, class Owner>
Object to_python(const View& view, Owner&& owner) {
  vb_array array{};
  detail::describe(view, array);
  const Gil gil;
  return detail::export_array(array, detail::keep(std::forward<Owner>(owner)));
}

/// A View over any array's memory, which it keeps alive. Throws ConversionError, and never copies.
template <class View>
View from_python(PyObject* object) {
  static_assert(detail::is_view<View>, "viewbridge::from_python makes a View or DynRankView");
  const Gil gil;
  // A null pointer is usually the result of a failed call, whose error says more.
  if (object == nullptr && PyErr_Occurred() != nullptr) detail::throw_python_error("from_python");
  return detail::import_view<View>("from_python", object);
}

/// Orders `execution_space` after the work that is pending on an array.
template <class ExecutionSpace>
void wait(const ExecutionSpace& execution_space, PyObject* array) {
  static_assert(Kokkos::is_execution_space<ExecutionSpace>::value,
                "viewbridge::wait takes an execution space instance first");
  const Gil gil;
  const vb_instance instance = detail::describe_instance(detail::Host(), execution_space);
  detail::check(detail::api().wait(detail::runtime(), &instance, array), "wait");
}

}  // namespace viewbridge
