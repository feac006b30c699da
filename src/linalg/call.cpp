#include "linalg/call.hpp"

#include <algorithm>
#include <vector>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "linalg/run_program.hpp"
#include "linalg/thresholds.hpp"

namespace viewbridge::linalg {
namespace {

constexpr std::array failure_texts{
    "is singular. Use lstsq or pinv",
    "is not positive definite. Use solve, or eigh",
    "has a b that is not positive definite",
    "did not converge",
    "has an element that is infinite or NaN",
    "has a pivot that is not one of its rows. Pass what lu_factor gave",
    "is singular, or is not diagonally dominant. Use solve on the full matrix"};

/// NumPy computes in double precision whatever it is given. For a few tiny matrices that is free.
Type working_type(Type given, const Batch& batch) {
  return batch.longest_side > 8 || batch.count > 64 ? given : in_double_precision(given);
}

}  // namespace

Thresholds thresholds;

Call::Call(Caller& asker, Type promoted, const Batch& axes)
    : Call(asker, promoted, working_type(promoted, axes), axes) {}

Call::Call(Caller& asker, Type promoted, Type working, const Batch& axes)
    : caller(asker), engine(asker.engine()), given_type(promoted), type(working), batch(axes) {}

Call Call::with_reflectors(Caller& asker, Type promoted, const Batch& axes) {
  // MKL sums a column's squares in order, which in single precision loses half of the digits by a
  // few million rows.
  constexpr Index longest_in_single = 1 << 14;
  const bool widens = axes.longest_side > longest_in_single && !asker.engine().is_gpu;
  return {asker, promoted, widens ? in_double_precision(promoted) : working_type(promoted, axes),
          axes};
}

Matrices Call::scratch(Type element, Index rows, Index columns) const {
  return allocate_matrices(engine, element, batch.count, rows, columns);
}

vb_array Call::array_of(const Matrices& a, Shape shape) const {
  vb_array array{};
  array.data = a.data;
  array.dtype = dtype_of(a.type);
  array.layout = VB_LAYOUT_STRIDE;
  array.rank = batch.rank;
  Index stride = a.step;
  for (int depth = 0; depth < batch.rank; ++depth) {
    const int axis = batch.axis_at(depth);
    array.extents[axis] = batch.extents[axis];
    array.strides[axis] = stride;
    stride *= batch.extents[axis];
  }
  const auto append = [&](Index extent, Index step) {
    array.extents[array.rank] = extent;
    array.strides[array.rank++] = step;
  };
  if (shape == Shape::row_major_matrix) append(a.columns, a.column_step);
  if (shape != Shape::scalar) append(a.rows, a.row_step);
  if (shape == Shape::matrix) append(a.columns, a.column_step);
  return array;
}

Matrices Call::result(int position, Type element, Shape shape, Index rows, Index columns) {
  const Type working = element;
  if (type != given_type && element != Type::int32) {
    element = is_complex(element) ? Type::complex64 : Type::float32;
  }
  if (shape == Shape::row_major_matrix) std::swap(rows, columns);
  const std::array<std::int64_t, 3> extents{batch.count, rows, columns};
  core::describe_shape(dtype_of(element), 3, extents.data());  // refuses what would overflow
  Matrices made{{nullptr, batch.count, rows, columns, rows * columns, 1, rows}, element};
  const vb_array pattern = array_of(made, shape);
  const vb_array* out = caller.out(position);
  if (out != nullptr) {
    core::in_operation("out", [&] { core::require_alike(pattern, *out); });
    // Apart, so that `out` may be an argument, and stays as it was if the call raises.
    made = scratch(element, rows, columns);
  } else {
    made.data = caller.make_result(position, pattern);
  }
  const Matrices work = working == element ? made : scratch(working, rows, columns);
  results_.push_back({work, made, shape, out});
  return work;
}

std::optional<Matrices> Call::result_in_out(int position, Type element, Shape shape, Index rows,
                                            Index columns) const {
  vb_array out = *caller.out(position);
  const Matrices wanted{{nullptr, batch.count, rows, columns, rows * columns, 1, rows}, element};
  const vb_array pattern =
      array_of(wanted, shape == Shape::row_major_matrix ? Shape::matrix : shape);
  core::in_operation("out", [&] { core::require_alike(pattern, out); });
  for (; out.rank < batch.rank + 2; ++out.rank) {
    out.extents[out.rank] = 1;
    out.strides[out.rank] = 0;
  }
  return batch.stack_over(out, element);
}

void Call::load(const Matrices& to, const Input& input) const {
  if (to.is_empty()) return;
  const vb_array from = batch.broadcast(input);
  if (core::same_dtype(from.dtype, dtype_of(to.type))) {
    engine.copy(array_of(to, Shape::matrix), from);
    return;
  }
  core::in_operation(input.name, [&] { core::require_natural_alignment(from); });
  const int parts = from.dtype.kind == VB_COMPLEX ? 2 : 1;
  Convert convert{to, from.data, from.dtype.kind, from.dtype.itemsize / parts, 0, batch.rank,
                  {}, {}};
  std::copy_n(from.extents, from.rank, convert.extents);
  std::copy_n(from.strides, from.rank, convert.strides);
  run(engine, to, convert);
}

std::optional<Matrices> Call::in_place(const Input& input) const {
  const std::optional<Matrices> own = batch.stack_over(batch.broadcast(input), type);
  if (!own || own->step < 0) return std::nullopt;
  const auto [data, count, rows, columns, step, down, across] = static_cast<const Stack&>(*own);
  const auto fits = [](Index leading, Index least) {
    return leading >= least && leading <= INT32_MAX;
  };
  if ((rows == 1 || down == 1) && (columns == 1 || fits(across, rows))) {
    return Matrices{{data, count, rows, columns, step, 1, columns == 1 ? rows : across}, type};
  }
  if ((columns == 1 || across == 1) && fits(down, std::max<Index>(columns, 2))) {
    return Matrices{{data, count, rows, columns, step, down, 1}, type};
  }
  return std::nullopt;
}

std::optional<Matrices> Call::overwritable(const Input& input) const {
  if (!input.may_overwrite || input.array.readonly != 0) return std::nullopt;
  std::optional<Matrices> own = in_place(input);
  if (!own || own->is_transposed() || own->column_step != own->rows) return std::nullopt;
  if (batch.count > 1 && own->step != own->rows * own->columns) return std::nullopt;
  own->step = own->rows * own->columns;
  return own;
}

Matrices Call::work_from(const Input& input) const {
  if (const std::optional<Matrices> own = overwritable(input)) return *own;
  const Matrices work = scratch(type, input.rows(), input.columns());
  load(work, input);
  return work;
}

Matrices Call::result_from(int position, const Input& input, bool is_row_major) {
  const Input stored = is_row_major ? input.transposed() : input;
  const Shape shape = input.is_vector ? Shape::vector
                      : is_row_major  ? Shape::row_major_matrix
                                      : Shape::matrix;
  const std::optional<Matrices> own = overwritable(stored);
  if (own && batch.count != 0 && input.array.rank == batch.rank + 2 &&
      caller.out(position) == nullptr && caller.try_return(position, input.name)) {
    results_.push_back({*own, *own, shape, nullptr});
    return *own;
  }
  const Matrices made = result(position, type, shape, input.rows(), input.columns());
  load(made, stored);
  return made;
}

Matrices Call::operand(const Input& input, bool may_be_transposed) const {
  const std::optional<Matrices> own = in_place(input);
  return own && (may_be_transposed || !own->is_transposed()) ? *own : copy_of(input, type);
}

Matrices Call::strided(const Input& input, Type element) const {
  const std::optional<Matrices> own = batch.stack_over(batch.broadcast(input), element);
  return own ? *own : copy_of(input, element);
}

Matrices Call::copy_of(const Input& input, Type element) const {
  // One matrix for the whole batch is copied once.
  const bool is_shared = Batch({&input}).count == 1 && batch.count > 1;
  const Call alone(caller, type, type, is_shared ? Batch({&input}) : batch);
  Matrices work = alone.scratch(element, input.rows(), input.columns());
  alone.load(work, input);
  if (is_shared) work.step = 0;
  work.count = batch.count;
  return work;
}

int* Call::zeros() const {
  void* data = scratch(Type::int32, 1).data;
  if (batch.count != 0) engine.clear(data, batch.count * sizeof(int));
  return static_cast<int*>(data);
}

int* Call::status(Failure failure) {
  int* made = zeros();
  watched_.push_back({made, failure});
  return made;
}

void Call::require_finite(const Matrices& a) {
  const Matrices stored = a.is_transposed() ? a.transposed() : a;
  run(engine, stored, Require{stored, status(Failure::not_finite), Require::finite});
}

void Call::raise_first_failure() const {
  if (watched_.size() == 0) return;
  std::vector<int> copied(engine.is_gpu ? batch.count : 0);
  Index first = batch.count;
  Failure cause{};
  for (const auto& [status, failure] : watched_) {
    if (engine.is_gpu) engine.read(copied.data(), status, copied.size() * sizeof(int));
    const int* codes = engine.is_gpu ? copied.data() : status;
    const Index found =
        std::find_if(codes, codes + first, [](int code) { return code != 0; }) - codes;
    if (found < first) cause = failure;
    first = found;
  }
  if (first != batch.count) raise(first, cause);
}

void Call::raise(Index matrix, Failure failure) const {
  const std::string which =
      batch.rank == 0 ? "the matrix " : "the matrix at index " + batch.position_text(matrix) + " ";
  throw Error(which + failure_texts.at(static_cast<std::size_t>(failure)) +
              ". With check=False its results are NaN instead.");
}

void Call::finish() {
  if (batch.count == 0) return;
  if (caller.checks) raise_first_failure();
  for (const auto& [matrices, rounded, shape, out] : results_) {
    for (const Watched& watched : watched_) {
      if (caller.checks) break;
      run(engine, matrices, Spoil{matrices, watched.status, matrices.type == Type::int32 ? 1 : 0});
    }
    if (rounded.type != matrices.type) convert(engine, rounded, matrices, false);
    if (out != nullptr && !rounded.is_empty()) engine.copy(*out, array_of(rounded, shape));
  }
}

}  // namespace viewbridge::linalg
