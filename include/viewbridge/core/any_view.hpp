// A View whose element type and rank are known only at run time.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/python/api.hpp>
#include <viewbridge/python/export_view.hpp>
#include <viewbridge/python/owner.hpp>

namespace viewbridge {
namespace detail {

/// Extents or strides, from braces or from any range of integers.
struct Axes {
  /// Braces would refuse to narrow a View's unsigned extent.
  struct Entry {
    template <class Integer,
              std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>, int> = 0>
    Entry(Integer given) : value(static_cast<std::int64_t>(given)) {}
    explicit operator std::int64_t() const { return value; }

    std::int64_t value;
  };

  Axes() = default;  // without it, nvcc takes empty braces for one zero
  Axes(std::initializer_list<Entry> values) { assign(values); }
  template <class Range, class = decltype(std::begin(std::declval<const Range&>()))>
  Axes(const Range& values) {
    assign(values);
  }

  template <class Range>
  void assign(const Range& range) {
    for (const auto value : range) {
      if (count < VB_MAX_RANK) values[count] = static_cast<std::int64_t>(value);
      ++count;
    }
  }

  std::int64_t values[VB_MAX_RANK] = {};
  std::int32_t count = 0;
};

}  // namespace detail

/// The codes that `AnyView` takes.
template <class Scalar>
inline constexpr vb_dtype dtype_code = detail::dtype_of<std::remove_cv_t<Scalar>>();
template <class Space>
inline constexpr auto space_code =
    static_cast<vb_space>(detail::space_of<typename Space::memory_space>());

/// Goes wherever a View does. It shares the memory, and keeps the View or the owner alive.
class AnyView {
 public:
  /// An empty vector of doubles.
  AnyView() : AnyView(Kokkos::View<double*, Kokkos::HostSpace>()) {}

  /// From a View, a DynRankView or an OffsetView, or `in` of one.
  template <class View, std::enable_if_t<detail::is_describable<View>, int> = 0>
  AnyView(const View& view) {
    detail::describe(view, array_);
    keep_allocation();
  }

  /// Strides count elements, and none mean row-major. A pointer to const makes it read-only. The
  /// owner is as for `to_python`; with none, the memory is borrowed. Throws ConversionError.
  template <class T, class Owner = std::nullptr_t>
  AnyView(T* data, vb_dtype dtype, const detail::Axes& extents, const detail::Axes& strides,
          vb_space space, Owner&& owner = nullptr) {
    if (strides.count != 0 && strides.count != extents.count) {
      throw ConversionError("AnyView: expected a stride for each of the " +
                            std::to_string(extents.count) + " extents, got " +
                            std::to_string(strides.count) + ". Give none for row-major.");
    }
    const Gil gil;
    array_.runtime = detail::runtime();
    array_.readonly = std::is_const_v<T> ? 1 : 0;
    detail::check(
        detail::api().describe("AnyView", data, dtype, space, extents.count, extents.values,
                               strides.count != 0 ? strides.values : nullptr, &array_),
        "AnyView");
    if constexpr (detail::is_view<std::decay_t<Owner>>) {
      array_.allocation = detail::record_of(owner);
      keep_allocation();
    } else if constexpr (!std::is_null_pointer_v<std::decay_t<Owner>>) {
      owner_ = detail::hold(std::forward<Owner>(owner));
      array_.owner = owner_.get();
    }
  }

  /// Valid while this is.
  const vb_array& description() const { return array_; }

  friend AnyView unpadded(AnyView view, std::int64_t extent);

 private:
  void keep_allocation() {
    if (auto* record = static_cast<detail::Record*>(array_.allocation)) {
      tracker_ = detail::track(record);
    }
  }

  vb_array array_{};
  detail::Tracker tracker_;
  Object owner_;
};

/// The first `extent` scalars along the last axis. Nothing reads or writes the others.
inline AnyView unpadded(AnyView view, std::int64_t extent) {
  vb_array& array = view.array_;
  if (array.rank == 0) throw ConversionError("unpadded: a View of rank 0 has no last axis.");
  std::int64_t& stored = array.extents[array.rank - 1];
  if (extent < 0 || extent > stored) {
    throw ConversionError("unpadded: expected an extent from 0 to " + std::to_string(stored) +
                          ", got " + std::to_string(extent) + ". Count scalars, not bytes.");
  }
  stored = extent;
  return view;
}

}  // namespace viewbridge
