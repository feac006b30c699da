// One argument of a call, in the form that the ABI takes. It lives under the GIL.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <type_traits>
#include <vector>
#include <viewbridge/detail/callback.hpp>
#include <viewbridge/python/export_view.hpp>
#include <viewbridge/core/forms.hpp>
#include <viewbridge/detail/new_reference.hpp>
#include <viewbridge/python/parking.hpp>
#include <viewbridge/python/python_error.hpp>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/core/named.hpp>

namespace viewbridge::detail {

/// What an argument may need to know about its call.
struct CallSite {
  PyObject* callable;
  const vb_instance* instance;
  bool only_looks = false;  // so a DualView is not marked modified
};

enum class Form { object, array, dual_view, marked, named, group };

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
    return Form::object;
  } else {
    return is_dict<T> || is_list<T>() ? Form::group : Form::object;
  }
}

template <class T, Intent Given = Intent::any, Form = form_of<T>()>
class Argument {
 public:
  Argument(const T& value, const CallSite& /*site*/) {
    if constexpr (is_callback<T>) {
      object_ = Callback<std::decay_t<T>>::create(value);
    } else {
      object_ = new_reference(value);
    }
    if (object_ == nullptr) throw_python_error("viewbridge::Function");
  }
  ~Argument() {
    if (!python_is_finalizing()) Py_DECREF(object_);  // or else this thread has lost the GIL
  }
  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;

  vb_argument get() { return {VB_OBJECT_ARGUMENT, object_}; }

 private:
  PyObject* object_;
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
  Argument(const T& view, const CallSite& /*site*/) { describe(view, array_); }
  vb_argument get() { return array_argument<Given>(array_); }

 private:
  vb_array array_;
};

template <class T>
using MarkedValue = std::remove_cv_t<std::remove_reference_t<decltype(T::view)>>;

template <class T, Intent Given>
class Argument<T, Given, Form::marked> : public Argument<MarkedValue<T>, T::intent> {
 public:
  Argument(const T& marked, const CallSite& site)
      : Argument<MarkedValue<T>, T::intent>(marked.view, site) {}
};

/// Syncs the side that the function works on, and marks it modified.
template <class T, Intent Given>
class Argument<T, Given, Form::dual_view> {
 public:
  // Every copy of a DualView shares its flags, so a const one can be synced as any copy could.
  Argument(const T& dual, const CallSite& site)
      : dual_(const_cast<T&>(dual)), on_host_(works_on_host(site)), marks_(!site.only_looks) {
    if constexpr (is_const) {
      if (on_host_ ? dual.need_sync_host() : dual.need_sync_device()) {
        throw ConversionError(
            "viewbridge: a DualView of const elements cannot be synced. Sync it before the call, "
            "or pass the writable one with viewbridge::in.");
      }
    } else if (on_host_) {
      if (dual.need_sync_host()) sync_whole(dual.view_host(), dual.view_device());
      dual_.sync_host();
    } else {
      if (dual.need_sync_device()) sync_whole(dual.view_device(), dual.view_host());
      dual_.sync_device();
    }
    mark();  // for a callback that syncs the other side
    if (on_host_) {
      describe(dual.view_host(), array_);
    } else {
      describe(dual.view_device(), array_);
    }
  }

  /// Also after an error, since the function may have written before it raised.
  ~Argument() { mark(); }
  Argument(const Argument&) = delete;
  Argument& operator=(const Argument&) = delete;

  vb_argument get() { return array_argument<Given>(array_); }

 private:
  static constexpr bool is_const = std::is_const_v<typename T::t_dev::value_type>;

  /// Kokkos would copy a subview alone, and then take the rest of its DualView for synced.
  template <class To, class From>
  void sync_whole(const To& to, const From& from) {
    if (copy_around_subview(to, from)) dual_.clear_sync_state();
  }

  /// Kokkos aborts if both sides are marked, and a callback may have marked the other.
  void mark() {
    if constexpr (Given != Intent::in && !is_const) {
      if (!marks_ || (on_host_ ? dual_.need_sync_host() : dual_.need_sync_device())) return;
      on_host_ ? dual_.modify_host() : dual_.modify_device();
    }
  }

  static bool works_on_host(const CallSite& site) {
    constexpr bool has_two_spaces =
        !std::is_same_v<typename T::t_dev::memory_space, typename T::t_host::memory_space>;
    return has_two_spaces && ((site.instance != nullptr && site.instance->device == VB_ANY) ||
                              api().needs_host_arrays(site.callable) != 0);
  }

  T& dual_;
  bool on_host_;
  bool marks_;
  vb_array array_;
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
  Argument<std::remove_cv_t<std::remove_reference_t<decltype(T::value)>>, Given> value_;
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
