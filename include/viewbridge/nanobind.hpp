// Lets nanobind pass and return Views, `viewbridge::in` and `viewbridge::Object`.
#pragma once

#include <nanobind/nanobind.h>

#include <cstdint>
#include <exception>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/python/attach_on_import.hpp>
#include <viewbridge/python/bound_argument.hpp>
#include <viewbridge/python/exit_request.hpp>
#include <viewbridge/viewbridge.hpp>

namespace viewbridge::detail {

VIEWBRIDGE_LOCAL inline const bool nanobind_translates = translate_with([] {
  nanobind::register_exception_translator(
      [](const std::exception_ptr& error, void* /*payload*/) { translate_exit_request(error); });
});

}  // namespace viewbridge::detail

namespace NB_NAMESPACE {
namespace detail {

template <class T>
struct viewbridge_exporter {
  using Value = T;
  static constexpr auto Name = const_name("viewbridge.View");

  static handle from_cpp(const T& view, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    try {
      return viewbridge::to_python(view).release();
    } catch (const std::exception& error) {
      PyErr_SetString(PyExc_TypeError, error.what());
      return {};
    }
  }
};

template <class View>
struct type_caster<View, enable_if_t<viewbridge::detail::is_view<View>>>
    : viewbridge_exporter<View> {
  template <class T>
  using Cast = movable_cast_t<T>;

  bool from_python(handle source, std::uint32_t flags, cleanup_list* /*cleanup*/) noexcept {
    refusal_.clear();
    try {
      if (!viewbridge::detail::is_array(source.ptr())) return false;
      view_ = argument_.load(source.ptr());
      return true;
    } catch (const std::exception& error) {
      // This function may not throw. Once every overload has had its chance of an exact match,
      // accept the array, and give the reason when the View is asked for.
      refusal_ = error.what();
      return (flags & static_cast<std::uint32_t>(cast_flags::convert)) != 0;
    }
  }

  template <class T>
  bool can_cast() const noexcept {
    return refusal_.empty();
  }

  explicit operator View*() { return &get(); }
  explicit operator View&() { return get(); }
  explicit operator View&&() { return std::move(get()); }

 private:
  View& get() {
    if (!refusal_.empty()) throw type_error(refusal_.c_str());
    return view_;
  }

  viewbridge::detail::BoundArgument<View> argument_;
  View view_;
  std::string refusal_;
};

template <class T>
struct type_caster<T, enable_if_t<viewbridge::detail::is_only_exported<T>>>
    : viewbridge_exporter<T> {};

template <class View>
struct type_caster<viewbridge::detail::Out<View>> {
  static_assert(viewbridge::detail::always_false<View>,
                "viewbridge::out needs viewbridge::Function; give nanobind the View itself");
};

template <>
struct type_caster<viewbridge::Object> {
  NB_TYPE_CASTER(viewbridge::Object, const_name("object"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value = viewbridge::Object::steal(source.inc_ref().ptr());
    return true;
  }

  static handle from_cpp(const viewbridge::Object& object, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return handle(object ? object.get() : Py_None).inc_ref();
  }
};

}  // namespace detail
}  // namespace NB_NAMESPACE
