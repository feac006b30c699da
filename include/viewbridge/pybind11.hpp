// Lets pybind11 pass and return Views, `viewbridge::in` and `viewbridge::Object`.
#pragma once

#include <pybind11/pybind11.h>

#include <type_traits>
#include <viewbridge/python/attach_on_import.hpp>
#include <viewbridge/python/bound_argument.hpp>
#include <viewbridge/python/exit_request.hpp>
#include <viewbridge/viewbridge.hpp>

namespace viewbridge::detail {

VIEWBRIDGE_LOCAL inline const bool pybind11_translates = translate_with([] {
  // NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11's signature
  pybind11::register_exception_translator([](std::exception_ptr e) { translate_exit_request(e); });
});

}  // namespace viewbridge::detail

namespace PYBIND11_NAMESPACE {
namespace detail {

template <class View>
struct type_caster<View, std::enable_if_t<viewbridge::detail::is_view<View>>> {
 private:
  viewbridge::detail::BoundArgument<View> argument_;  // first, so that it outlives `value`

  PYBIND11_TYPE_CASTER(View, const_name("viewbridge.View"));

  bool load(handle source, bool last_pass) {
    if (!viewbridge::detail::is_array(source.ptr())) return false;
    try {
      value = argument_.load(source.ptr());
      return true;
    } catch (const viewbridge::ConversionError& error) {
      // Every overload has had its chance of an exact match, so give the reason.
      if (last_pass) throw type_error(error.what());
      return false;
    }
  }

  static handle cast(const View& view, return_value_policy /*policy*/, handle /*parent*/) {
    return viewbridge::to_python(view).release();
  }
};

template <class T>
struct type_caster<T, std::enable_if_t<viewbridge::detail::is_only_exported<T>>> {
  static constexpr auto name = const_name("viewbridge.View");

  static handle cast(const T& view, return_value_policy /*policy*/, handle /*parent*/) {
    return viewbridge::to_python(view).release();
  }
};

template <class View>
struct type_caster<viewbridge::detail::Out<View>> {
  static_assert(viewbridge::detail::always_false<View>,
                "viewbridge::out needs viewbridge::Function; give pybind11 the View itself");
};

template <>
struct type_caster<viewbridge::Object> {
  PYBIND11_TYPE_CASTER(viewbridge::Object, const_name("object"));

  bool load(handle source, bool /*last_pass*/) {
    value = viewbridge::Object::borrow(source.ptr());
    return true;
  }

  static handle cast(const viewbridge::Object& object, return_value_policy /*policy*/,
                     handle /*parent*/) {
    return handle(object ? object.get() : Py_None).inc_ref();
  }
};

}  // namespace detail
}  // namespace PYBIND11_NAMESPACE
