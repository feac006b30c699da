// One operation on a batch: its working copies, its results, and what has gone wrong.
#pragma once

#include <initializer_list>
#include <optional>

#include "array/small_vector.hpp"
#include "linalg/engine.hpp"
#include "linalg/shapes.hpp"

namespace viewbridge::linalg {

inline constexpr int most_results = 4;

/// Whoever asks for an operation.
class Caller {
 public:
  Caller() = default;
  Caller(const Caller&) = delete;
  Caller& operator=(const Caller&) = delete;
  virtual ~Caller() = default;

  virtual Engine& engine() = 0;
  /// Where the result at that position has to go, or null.
  virtual const vb_array* out(int position) = 0;
  /// Makes that result, with the type, extents and strides of `pattern`, and gives its address.
  virtual void* make_result(int position, const vb_array& pattern) = 0;
  /// Whether the argument of that name can itself be that result.
  virtual bool try_return(int position, const char* name) = 0;

  /// Whether a failed matrix raises. Otherwise its results are NaN.
  bool checks = true;
};

/// Which of a matrix's two axes a result has.
enum class Shape : std::uint8_t { matrix, row_major_matrix, vector, scalar };

class Call {
 public:
  Call(Caller& asker, std::initializer_list<const Input*> inputs)
      : Call(asker, promote(inputs), Batch(inputs)) {}
  Call(Caller& asker, Type promoted, const Batch& axes);
  /// `working` is `promoted`, or the same in double precision.
  Call(Caller& asker, Type promoted, Type working, const Batch& axes);
  /// For an operation that rests on Householder's reflectors.
  static Call with_reflectors(Caller& asker, Type promoted, const Batch& axes);

  Matrices scratch(Type element, Index rows, Index columns = 1) const;
  /// A row-major result is given as its transpose, which is column-major.
  Matrices result(int position, Type element, Shape shape, Index rows = 1, Index columns = 1);
  /// The caller's `out` for that result, if a kernel can write it as it lies.
  std::optional<Matrices> result_in_out(int position, Type element, Shape shape, Index rows,
                                        Index columns) const;

  // Each of these has the values of `input`, in this call's type.
  void load(const Matrices& to, const Input& input) const;
  Matrices work_from(const Input& input) const;
  Matrices result_from(int position, const Input& input, bool is_row_major = false);
  /// Not to be written. Where the strides allow, this is the argument's own memory.
  Matrices operand(const Input& input, bool may_be_transposed) const;
  /// The same for a kernel that takes any steps, in the type given.
  Matrices strided(const Input& input, Type element) const;

  int* zeros() const;
  /// Zeros that `finish` looks at.
  int* status(Failure failure);
  void require_finite(const Matrices& a);

  /// Raises for the first matrix that failed, or spoils the results of each. Then writes the outs.
  void finish();
  [[noreturn]] void raise(Index matrix, Failure failure) const;

  Caller& caller;
  Engine& engine;
  /// That of the arguments and the results.
  const Type given_type;
  /// That of the work, which may be wider.
  const Type type;
  const Batch batch;

 private:
  struct Watched {
    const int* status;
    Failure failure;
  };
  struct Result {
    Matrices matrices;
    Matrices rounded;  // the same, unless the work is wider
    Shape shape;
    const vb_array* out;
  };

  vb_array array_of(const Matrices& a, Shape shape) const;
  std::optional<Matrices> in_place(const Input& input) const;
  std::optional<Matrices> overwritable(const Input& input) const;
  Matrices copy_of(const Input& input, Type element) const;
  void raise_first_failure() const;

  core::SmallVector<Watched, 6> watched_;
  core::SmallVector<Result, most_results> results_;
};

}  // namespace viewbridge::linalg
