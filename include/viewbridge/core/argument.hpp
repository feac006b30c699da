// One argument of a call, in the form that the ABI takes.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>
#include <viewbridge/core/any_view.hpp>
#include <viewbridge/core/forms.hpp>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/core/named.hpp>

namespace viewbridge::detail {

/// What an argument may need to know about its call.
struct CallSite {
  const char* name;
  bool needs_host_arrays;
  bool only_looks = false;  // so a DualView is not marked modified
  const vb_instance* instance = nullptr;
};

enum class Form { value, array, dual_view, marked, named, group, routine };

template <class T>
constexpr Form form_of() {
  if constexpr (is_single_array<T>) {
    return Form::array;
  } else if constexpr (has_intent<T>) {
    return Form::marked;
  } else if constexpr (is_named<T>) {
    return Form::named;
  } else if constexpr (is_dual_view<T>) {
    return Form::dual_view;
  } else if constexpr (is_python_object<T>) {
    return Form::value;
  } else if constexpr (is_dict<T> || is_list<T>()) {
    return Form::group;
  } else {
    return is_routine<T> ? Form::routine : Form::value;
  }
}

template <class T>
vb_scalar scalar_of(const T& value) {
  vb_scalar scalar{dtype_of<T>(), 0, 0, 0};
  if constexpr (std::is_integral_v<T>) {
    scalar.integer = static_cast<std::int64_t>(value);  // NOLINT(bugprone-signed-char-misuse)
  } else if constexpr (kind_of<T>() == VB_COMPLEX) {
    scalar.real = value.real();
    scalar.imaginary = value.imag();
  } else {
    scalar.real = static_cast<double>(value);
  }
  return scalar;
}

/// A number, a string, a Python object or nothing. Other headers have the forms for a DualView
/// and for a routine.
template <class T, Intent Given = Intent::any, Form = form_of<T>()>
class Argument {
 public:
  Argument(const T& value, const CallSite& /*site*/) {
    if constexpr (kind_of<T>() != VB_ANY) {
      scalar_ = scalar_of(value);
      argument_ = {VB_SCALAR_ARGUMENT, &scalar_};
    } else if constexpr (std::is_same_v<T, vb_communicator>) {
      argument_ = {VB_COMMUNICATOR_ARGUMENT, const_cast<T*>(&value)};
    } else if constexpr (is_python_object<T>) {
      if (pointer_of(value) != nullptr) argument_ = {VB_OBJECT_ARGUMENT, pointer_of(value)};
    } else if constexpr (is_text<T> && !std::is_null_pointer_v<T>) {
      if constexpr (std::is_pointer_v<T>) {
        if (value == nullptr) return;
      }
      const std::string_view text = value;
      text_ = {text.data(), text.size()};
      argument_ = {VB_TEXT_ARGUMENT, &text_};
    } else {
      static_assert(std::is_null_pointer_v<T>,
                    "viewbridge: an argument must be a View, a vector, a span, an mdspan, a "
                    "number, a string, a "
                    "Python object, a callable with one signature, or a list or dict");
    }
  }
  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;
  ~Argument() = default;

  vb_argument get() { return argument_; }

 private:
  vb_scalar scalar_{};
  vb_text text_{};
  vb_argument argument_{VB_NONE_ARGUMENT, nullptr};
};

template <Intent Given>
vb_argument array_argument(vb_array& array) {
  if constexpr (Given == Intent::in) array.readonly = 1;
  const bool is_out = Given == Intent::out || (Given == Intent::out_entry && array.readonly == 0);
  return {is_out ? VB_OUT_ARGUMENT : VB_ARRAY_ARGUMENT, &array};
}

template <class T, Intent Given>
class Argument<T, Given, Form::array> {
 public:
  Argument(const T& view, const CallSite& /*site*/) {
    describe(view, array_);
    if constexpr (is_container<T> && Given != Intent::any) array_.readonly = 0;
  }
  vb_argument get() { return array_argument<Given>(array_); }

 private:
  vb_array array_;
};

template <class T>
using MarkedValue = Bare<decltype(T::view)>;

template <class T, Intent Given>
class Argument<T, Given, Form::marked> : public Argument<MarkedValue<T>, T::intent> {
 public:
  Argument(const T& marked, const CallSite& site)
      : Argument<MarkedValue<T>, T::intent>(marked.view, site) {}
};

template <class T, Intent Given>
class Argument<T, Given, Form::named> {
 public:
  Argument(const T& named, const CallSite& site)
      : value_(named.value, site),
        named_{sizeof(vb_named), static_cast<std::uint32_t>(named.name.size()), named.name.data(),
               value_.get()} {}

  vb_argument get() { return {VB_NAMED_ARGUMENT, &named_}; }

 private:
  using Value = decltype(T::value);
  static constexpr bool is_inout = Given == Intent::any && is_writable_container<Value>();
  Argument<Bare<Value>, is_inout ? Intent::inout : Given> value_;
  vb_named named_;
};

/// A list, or a dict, whose entries are named arguments.
template <class T, Intent Given>
class Argument<T, Given, Form::group> {
 public:
  Argument(const T& range, const CallSite& site)
      : entries_(static_cast<std::size_t>(std::distance(std::begin(range), std::end(range)))) {
    items_.reserve(entries_.size());
    for (const auto& item : range) {
      items_.push_back(entries_[items_.size()].emplace(entry_for(item), site).get());
    }
    group_ = {sizeof(vb_group), static_cast<std::uint32_t>(items_.size()), items_.data()};
  }

  vb_argument get() { return {is_dict<T> ? VB_DICT_ARGUMENT : VB_LIST_ARGUMENT, &group_}; }

 private:
  using Reference = decltype(*std::begin(std::declval<const T&>()));
  static_assert(std::is_reference_v<Reference>,
                "viewbridge: a list or dict must store its entries, and not make them on demand");

  static decltype(auto) entry_for(const Item<T>& item) {
    if constexpr (is_dict<T>) {
      return viewbridge::named(item.first, item.second);
    } else {
      return item;
    }
  }

  using Entry = std::decay_t<decltype(entry_for(std::declval<Reference>()))>;
  std::vector<std::optional<Argument<Entry, Given == Intent::out ? Intent::out_entry : Given>>>
      entries_;  // never moved
  std::vector<vb_argument> items_;
  vb_group group_;
};

}  // namespace viewbridge::detail
