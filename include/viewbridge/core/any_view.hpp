// A View whose element type and rank are known only at run time.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/core/keeper.hpp>
#include <viewbridge/core/library.hpp>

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

template <class View, class = void>
struct Describer;  // <viewbridge/kokkos.hpp> has those for Views

/// Borrows what keeps the memory: `array` is valid while `view` is.
template <class View>
void describe(const View& view, vb_array& array) {
  if constexpr (!is_describable<View>) {
    static_assert(always_false<View>,
                  "viewbridge: expected a View, a DynRankView, an OffsetView, an AnyView, a "
                  "vector, a span, an mdspan or "
                  "in(view); of a DualView, take one side");
  } else if constexpr (has_intent<View>) {
    describe(view.view, array);
    array.readonly = 1;
  } else if constexpr (std::is_same_v<View, AnyView>) {
    array = view.description();
  } else if constexpr (is_offset_view<View>) {
    describe(view.view(), array);
  } else if constexpr (is_view<View>) {
    Describer<View>::describe(view, array);
  } else {
    describe_plain(view, host_runtime(Late<View>()), array);
  }
}

template <class T, class = void>
struct Parameter;

}  // namespace detail

/// The code that `AnyView` takes for an element type.
template <class Scalar>
inline constexpr vb_dtype dtype_code = detail::dtype_of<std::remove_cv_t<Scalar>>();

/// Goes wherever a View does. It shares the memory, and keeps the View or the owner alive.
class AnyView {
 public:
  /// An empty vector of doubles.
  AnyView() {
    array_.dtype = dtype_code<double>;
    array_.strides[0] = array_.rank = 1;
  }

  /// From a View, a DynRankView, an OffsetView, a span, an mdspan or a const container, or `in` of
  /// one.
  template <class View, std::enable_if_t<detail::is_describable<View>, int> = 0>
  AnyView(const View& view) {
    detail::describe(view, array_);
    retain();
  }

  /// Borrows the elements of a vector or an array. A temporary vector is moved in, and kept.
  template <class Container,
            std::enable_if_t<detail::is_container<std::remove_reference_t<Container>> &&
                                 detail::is_writable_container<Container>(),
                             int> = 0>
  AnyView(Container&& container) {
    detail::describe(container, array_);
    array_.readonly = 0;
    if constexpr (!std::is_reference_v<Container>) {
      static_assert(detail::is_vector<Container>, "viewbridge: a temporary array ends too soon");
      array_.keeper = detail::keep(std::forward<Container>(container)).release();
    }
  }

  /// Describes any memory, or throws ConversionError. A pointer to const makes it read-only.
  ///
  /// `dtype` is `dtype_code<T>`, or a kind and a size such as `{VB_FLOAT, 8}`. `extents` and
  /// `strides` are braces or any range of integers. Strides count elements, and `{}` means
  /// row-major. `space` is `space_code<Space>`, or a code such as `VB_CUDA_SPACE`, which is checked
  /// against the address. `owner` is kept alive, and a View also lends its label. With no owner,
  /// the memory is borrowed.
  template <class T, class Owner = std::nullptr_t>
  AnyView(T* data, vb_dtype dtype, const detail::Axes& extents, const detail::Axes& strides,
          vb_space space, Owner&& owner = nullptr) {
    if (strides.count != 0 && strides.count != extents.count) {
      throw ConversionError("AnyView: expected a stride for each of the " +
                            std::to_string(extents.count) + " extents, got " +
                            std::to_string(strides.count) + ". Give none for row-major.");
    }
    const vb_library& library = detail::library<T>();
    array_.runtime = host_runtime(detail::Late<T>());
    array_.readonly = std::is_const_v<T> ? 1 : 0;
    detail::check(library.describe("AnyView", data, dtype, space, extents.count, extents.values,
                                   strides.count != 0 ? strides.values : nullptr, &array_));
    if constexpr (detail::is_view<std::decay_t<Owner>>) {
      array_.allocation = detail::Describer<std::decay_t<Owner>>::allocation_of(owner);
      retain();
    } else if constexpr (!std::is_null_pointer_v<std::decay_t<Owner>>) {
      array_.keeper = detail::keep(std::forward<Owner>(owner)).release();
    }
  }

  AnyView(const AnyView& other) : array_(other.array_) { retain(); }
  AnyView& operator=(AnyView other) noexcept {
    std::swap(array_, other.array_);
    return *this;
  }
  ~AnyView() {
    if (array_.allocation != nullptr) array_.runtime->release(array_.allocation);
    vb_release(array_.keeper);
  }

  /// Valid while this is.
  const vb_array& description() const { return array_; }

  friend AnyView unpadded(AnyView view, std::int64_t extent);

 private:
  friend struct detail::Parameter<AnyView>;

  explicit AnyView(const vb_array& array) : array_(array) { retain(); }

  void retain() const {
    if (array_.allocation != nullptr) array_.runtime->retain(array_.allocation);
    vb_retain(array_.keeper);
  }

  vb_array array_{};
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
