// A call's arrays as a kernel takes them: what its source depends on, and what it is passed.
#pragma once

#include <viewbridge/abi.h>

#include <tuple>

#include "network/graph/shapes.hpp"

namespace viewbridge::network::gpu {

struct Field {
  vb_array array;
  int row_axis;
  /// Whether `array` is one number on the host, which is passed by value.
  bool is_scalar;
};

struct Form {
  /// The name of the element type in the kernel. It is one of a few literals.
  const char* element;
  bool is_scalar;
  /// Whether rows are closer together than the elements of a row, as in LayoutLeft.
  bool is_by_row;

  bool operator==(const Form& other) const {
    return std::tie(element, is_scalar, is_by_row) ==
           std::tie(other.element, other.is_scalar, other.is_by_row);
  }
};

/// `shapes` has each field's shape for one row. `words` becomes the kernel's second parameter.
void describe_fields(const std::vector<Field>& fields, const std::vector<Shape>& shapes,
                     std::vector<Form>& forms, Indices& words);

}  // namespace viewbridge::network::gpu
