// From an array of the ABI to a span, an mdspan or a copy in a vector.
#pragma once

#include <viewbridge/abi.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <viewbridge/core/parameter.hpp>
#include <viewbridge/core/plain_arrays.hpp>

namespace viewbridge::detail {

template <class Element>
vb_requirement host_requirement(int rank, vb_layout layout) {
  vb_requirement wanted{
      dtype_of<std::remove_const_t<Element>>(), VB_HOST_SPACE,    layout,  rank, rank,
      std::is_const_v<Element> ? 0 : 1,         alignof(Element), nullptr, {}};
  for (std::int64_t& extent : wanted.extents) extent = VB_ANY;
  return wanted;
}

VIEWBRIDGE_LOCAL inline const vb_array& array_meeting(const vb_requirement& requirement,
                                                      const vb_argument& argument) {
  convert(argument, {VB_ARRAY_ARGUMENT, {}, &requirement});
  return *static_cast<const vb_array*>(argument.value);
}

/// `dynamic_extent` becomes VB_ANY.
constexpr std::int64_t wanted_extent(std::size_t extent) {
  return static_cast<std::int64_t>(extent);
}

/// A requirement in `wanted` would need a Kokkos, so `from` checks the array.
struct PlainParameter {
  static vb_wanted wanted() { return {VB_ARRAY_ARGUMENT, {}, nullptr}; }
};

template <class Span>
struct Parameter<Span, std::enable_if_t<is_span<Span>>> : PlainParameter {
  static Span from(const vb_argument& argument) {
    vb_requirement requirement = host_requirement<Stored<Span>>(1, VB_LAYOUT_RIGHT);
    requirement.extents[0] = wanted_extent(Span::extent);
    const vb_array& array = array_meeting(requirement, argument);
    return Span(static_cast<Stored<Span>*>(array.data), static_cast<std::size_t>(array.extents[0]));
  }
};

template <class Mdspan>
struct Parameter<Mdspan, std::enable_if_t<is_mdspan<Mdspan> && !is_view<Mdspan>>> : PlainParameter {
  using Element = typename Mdspan::element_type;
  using Extents = typename Mdspan::extents_type;
  using Mapping = typename Mdspan::mapping_type;
  static constexpr std::size_t rank = Mdspan::rank();
  using Indices = std::array<typename Mdspan::index_type, rank>;

  static Mdspan from(const vb_argument& argument) {
    vb_requirement requirement = host_requirement<Element>(rank, VB_LAYOUT_STRIDE);
    for (std::size_t axis = 0; axis != rank; ++axis)
      requirement.extents[axis] = wanted_extent(Mdspan::static_extent(axis));
    const vb_array& array = array_meeting(requirement, argument);
    return Mdspan(static_cast<Element*>(array.data), mapping_of(array));
  }

 private:
  static Indices indices_of(const std::int64_t* values) {
    Indices indices{};
    for (std::size_t axis = 0; axis != rank; ++axis)
      indices[axis] = static_cast<typename Mdspan::index_type>(values[axis]);
    return indices;
  }

  static Mapping mapping_of(const vb_array& array) {
    const Extents extents(indices_of(array.extents));
    if constexpr (std::is_constructible_v<Mapping, Extents, Indices>) {
      return Mapping(extents, indices_of(array.strides));
    } else {
      const Mapping mapping(extents);
      if constexpr (rank != 0) {
        for (std::size_t axis = 0; axis != rank && mapping.required_span_size() != 0; ++axis) {
          const auto stride = static_cast<std::int64_t>(mapping.stride(axis));
          if (array.extents[axis] == 1 || stride == array.strides[axis]) continue;
          throw ConversionError("expected a stride of " + std::to_string(stride) + " along axis " +
                                std::to_string(axis) + ", got " +
                                std::to_string(array.strides[axis]) + ". Use layout_stride.");
        }
      }
      return mapping;
    }
  }
};

template <class Vector>
struct Parameter<Vector, std::enable_if_t<is_vector<Vector>>> : PlainParameter {
  static Vector from(const vb_argument& argument) {
    if constexpr (std::is_same_v<Stored<Vector>, double>) {  // as most networks give
      if (is_array(argument) && static_cast<const vb_array*>(argument.value)->dtype.itemsize == 4)
        return copy_of<float>(argument);
    }
    return copy_of<Stored<Vector>>(argument);
  }

 private:
  template <class Element>
  static Vector copy_of(const vb_argument& argument) {
    const vb_array& array =
        array_meeting(host_requirement<const Element>(1, VB_LAYOUT_STRIDE), argument);
    Vector copy(static_cast<std::size_t>(array.extents[0]));
    for (std::int64_t at = 0; at < array.extents[0]; ++at)
      copy.data()[at] = static_cast<const Element*>(array.data)[at * array.strides[0]];
    return copy;
  }
};

}  // namespace viewbridge::detail
