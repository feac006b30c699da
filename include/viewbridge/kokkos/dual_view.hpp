#pragma once

#include <type_traits>
#include <viewbridge/core/argument.hpp>
#include <viewbridge/kokkos/instance.hpp>
#include <viewbridge/kokkos/kokkos_internals.hpp>

namespace viewbridge::detail {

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
      sync(site, [this](const auto&... instance) {
        if (dual_.need_sync_host()) sync_whole(dual_.view_host(), dual_.view_device(), instance...);
        dual_.sync_host(instance...);
      });
    } else {
      sync(site, [this](const auto&... instance) {
        if (dual_.need_sync_device())
          sync_whole(dual_.view_device(), dual_.view_host(), instance...);
        dual_.sync_device(instance...);
      });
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

  /// Without the call's instance, Kokkos fences the whole device. A bare stream has no instance.
  template <class Sync>
  static void sync([[maybe_unused]] const CallSite& site, const Sync& copy) {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP) || defined(KOKKOS_ENABLE_SYCL)
    if (site.instance != nullptr && site.instance->stream != nullptr &&
        site.instance->handle != nullptr) {
      return copy(instance_behind<Kokkos::DefaultExecutionSpace>(site.instance));
    }
#endif
    copy();
  }

  /// Kokkos would copy a subview alone, and then take the rest of its DualView for synced.
  template <class To, class From, class... Instance>
  void sync_whole(const To& to, const From& from, const Instance&... instance) {
    if (copy_around_subview(to, from, instance...)) dual_.clear_sync_state();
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
                              site.needs_host_arrays);
  }

  T& dual_;
  bool on_host_;
  bool marks_;
  vb_array array_;
};

}  // namespace viewbridge::detail
