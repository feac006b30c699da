// NumPy's rules for the shapes and types of arguments.
#pragma once

#include <viewbridge/abi.h>

#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>

#include "linalg/matrices.hpp"

namespace viewbridge::linalg {

/// What NumPy raises LinAlgError for.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument. The last two axes are the matrix, once the functions below have seen it.
struct Input {
  Index rows() const { return array.extents[array.rank - 2]; }
  Index columns() const { return array.extents[array.rank - 1]; }
  bool is_row_major() const { return array.strides[array.rank - 1] == 1; }
  Input transposed() const;

  const char* name;
  vb_array array;
  bool may_overwrite;
  bool is_vector;  // it has gained an axis
  bool holds_pivots = false;
};

void require_matrix(const Input& a);
/// Gives the order.
Index require_square(const Input& a);

/// Adds an axis of one at the end.
void make_column(Input& input);
/// As in NumPy 2, only an array of rank 1 is a vector.
void require_right_side(Input& b, const Input& a);

/// Integers and bools count as float64.
Type promote(std::initializer_list<const Input*> inputs);

/// The axes before the matrices, broadcast together.
struct Batch {
  explicit Batch(std::initializer_list<const Input*> inputs);

  /// `input` with these axes in front.
  vb_array broadcast(const Input& input) const;
  /// An array with these axes in front, if it has that type and one step between its matrices.
  std::optional<Matrices> stack_over(const vb_array& array, Type type) const;
  /// The axis that is at `depth` from the one that counts fastest.
  int axis_at(int depth) const { return is_reversed ? depth : rank - 1 - depth; }
  /// "1" or "(0, 1)".
  std::string position_text(Index matrix) const;

  int rank = 0;
  std::int64_t extents[VB_MAX_RANK]{};
  Index count = 1;
  Index longest_side = 0;
  bool is_reversed = false;
};

std::string shape_text(const Input& input);

}  // namespace viewbridge::linalg
