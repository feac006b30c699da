// The bindings of the solvers, and of what else does not iterate.
#include "linalg/operations/operations.hpp"
#include "python/linalg/perform.hpp"

namespace viewbridge::python {
namespace {

using nb::handle;
using nb::literals::operator""_a;

linalg::Form read_form(const char* operation, handle trans) {
  constexpr std::array forms{linalg::Form::plain, linalg::Form::transposed, linalg::Form::adjoint};
  if (PyBool_Check(trans.ptr())) return forms.at(trans.is(Py_True) ? 1 : 0);
  return forms.at(choose(operation, "trans", trans, {"0", "1", "2", "N", "T", "C"}) % 3);
}

nb::tuple read_pair(const char* operation, handle pair, const char* expected) {
  if ((PyTuple_Check(pair.ptr()) || PyList_Check(pair.ptr())) && nb::len(pair) == 2)
    return nb::tuple(pair);
  throw core::Refusal(std::string(operation) + ": expected the pair " + expected + ", got " +
                      class_name(pair) + ".");
}

nb::object solve(handle a, handle b, handle refine_from, Flag overwrite_a, Flag overwrite_b,
                 handle out, Flag check) {
  const auto refinement = static_cast<linalg::Refinement>(
      refine_from.is_none() ? 0
                            : choose("solve", "refine_from", refine_from,
                                     {"None", "float32", "tensorfloat32", "float16", "bfloat16"}));
  return perform({"solve", out, check, 1, {}, 1}, {{"a", a, overwrite_a}, {"b", b, overwrite_b}},
                 [&](PythonCaller& call) { linalg::solve(call, call[0], call[1], refinement); });
}

nb::object inv(handle a, Flag overwrite_a, handle out, Flag check) {
  return perform({"inv", out, check}, {{"a", a, overwrite_a}},
                 [](PythonCaller& call) { linalg::inv(call, call[0]); });
}

nb::object det(handle a, Flag overwrite_a, handle out, Flag check) {
  return perform({"det", out, check}, {{"a", a, overwrite_a}},
                 [](PythonCaller& call) { linalg::det(call, call[0], false); });
}

handle slogdet_result;

nb::object slogdet(handle a, Flag overwrite_a, handle out, Flag check) {
  return perform({"slogdet", out, check, 2, slogdet_result}, {{"a", a, overwrite_a}},
                 [](PythonCaller& call) { linalg::det(call, call[0], true); });
}

nb::object lu_factor(handle a, Flag overwrite_a, Flag check_finite, handle out, Flag check) {
  return perform({"lu_factor", out, check, 2}, {{"a", a, overwrite_a}},
                 [&](PythonCaller& call) { linalg::lu_factor(call, call[0], check_finite); });
}

nb::object lu_solve(handle lu_and_piv, handle b, handle trans, Flag overwrite_b, Flag check_finite,
                    handle out, Flag check) {
  const nb::tuple pair = read_pair("lu_solve", lu_and_piv, "(lu, piv)");
  const linalg::Form form = read_form("lu_solve", trans);
  return perform({"lu_solve", out, check, 1, {}, 2},
                 {{"lu", pair[0]}, {"piv", pair[1]}, {"b", b, overwrite_b}},
                 [&](PythonCaller& call) {
                   linalg::lu_solve(call, call[0], call[1], call[2], form, check_finite);
                 });
}

nb::object cholesky(handle a, Flag upper, Flag overwrite_a, handle out, Flag check) {
  return perform({"cholesky", out, check}, {{"a", a, overwrite_a}},
                 [&](PythonCaller& call) { linalg::cholesky(call, call[0], upper); });
}

nb::object cho_solve(handle c_and_lower, handle b, Flag overwrite_b, Flag check_finite, handle out,
                     Flag check) {
  const nb::tuple pair = read_pair("cho_solve", c_and_lower, "(c, lower)");
  // Given the item itself, nanobind would compare it with True, and not ask for its truth.
  const bool is_lower = static_cast<bool>(nb::bool_(nb::handle(pair[1].ptr())));
  return perform({"cho_solve", out, check, 1, {}, 1}, {{"c", pair[0]}, {"b", b, overwrite_b}},
                 [&](PythonCaller& call) {
                   linalg::cho_solve(call, call[0], is_lower, call[1], check_finite);
                 });
}

nb::object solve_triangular(handle a, handle b, handle trans, Flag lower, Flag unit_diagonal,
                            Flag overwrite_b, Flag check_finite, handle out, Flag check) {
  const linalg::Triangular how{lower, unit_diagonal, read_form("solve_triangular", trans)};
  return perform({"solve_triangular", out, check, 1, {}, 1}, {{"a", a}, {"b", b, overwrite_b}},
                 [&](PythonCaller& call) {
                   linalg::solve_triangular(call, call[0], call[1], how, check_finite);
                 });
}

nb::object solve_tridiagonal(handle lower, handle diagonal, handle upper, handle b, handle out,
                             Flag check) {
  return perform({"solve_tridiagonal", out, check, 1, {}, 3},
                 {{"lower", lower}, {"diagonal", diagonal}, {"upper", upper}, {"b", b}},
                 [](PythonCaller& call) {
                   linalg::solve_tridiagonal(call, call[0], call[1], call[2], call[3]);
                 });
}

nb::object matmul(handle x1, handle x2, handle out, Flag check) {
  return perform({"matmul", out, check}, {{"x1", x1}, {"x2", x2}},
                 [](PythonCaller& call) { linalg::matmul(call, call[0], call[1]); });
}

}  // namespace

void add_direct_operations(nb::module_& module) {
  slogdet_result = named_tuple(module, "SlogdetResult", "sign logabsdet");
  const nb::kw_only keywords;
  const auto a = "a"_a.none();
  const auto b = "b"_a.none();
  const auto overwrite_a = "overwrite_a"_a = false;
  const auto overwrite_b = "overwrite_b"_a = false;
  const auto check_finite = "check_finite"_a = true;
  add_operation(module, "solve",
                "Solve `a @ x = b`. `b` is a vector only if it has one dimension.\n\n"
                "`refine_from` factorizes in float32, tensorfloat32, float16 or bfloat16, and "
                "refines the solution to the precision of the arguments. The plain solver is used "
                "where that does not converge, on the host, for batches of small matrices, and for "
                "more than 32 right-hand sides.",
                &solve, a, b, keywords, "refine_from"_a = nb::none(), overwrite_a, overwrite_b);
  add_operation(module, "inv", "The inverse.", &inv, a, keywords, overwrite_a);
  add_operation(module, "det", "The determinant.", &det, a, keywords, overwrite_a);
  add_operation(module, "slogdet", "The determinant's sign, and the logarithm of its size.",
                &slogdet, a, keywords, overwrite_a);
  add_operation(module, "lu_factor",
                "The LU factors in one matrix, and the pivots, which count from 0. A singular "
                "matrix raises, where SciPy warns.",
                &lu_factor, a, overwrite_a, check_finite, keywords);
  add_operation(module, "lu_solve", "Solve with the pair that `lu_factor` gave.", &lu_solve,
                "lu_and_piv"_a, b, "trans"_a = 0, overwrite_b, check_finite, keywords);
  add_operation(module, "cholesky", "The lower Cholesky factor, or the upper one.", &cholesky, a,
                keywords, "upper"_a = false, overwrite_a);
  add_operation(module, "cho_solve",
                "Solve with a Cholesky factor, paired with whether it is the lower one.",
                &cho_solve, "c_and_lower"_a, b, overwrite_b, check_finite, keywords);
  add_operation(module, "solve_triangular", "Solve with one triangle of a.", &solve_triangular, a,
                b, "trans"_a = 0, "lower"_a = false, "unit_diagonal"_a = false, overwrite_b,
                check_finite, keywords);
  add_operation(
      module, "solve_tridiagonal",
      "Solve real systems of any length along the last axis. The other axes broadcast.\n\n"
      "`lower` and `upper` are one shorter than `diagonal`, or as long, and then `lower[..., 0]` "
      "and `upper[..., -1]` are ignored.\n\n"
      "It does not pivot, which is stable for a matrix that is diagonally dominant or positive "
      "definite. A system whose elimination grows too much raises `LinAlgError`. Each system has "
      "one thread, so a single long one gains nothing from a GPU.",
      &solve_tridiagonal, "lower"_a.none(), "diagonal"_a.none(), "upper"_a.none(), b, keywords);
  add_operation(module, "matmul",
                "The matrix product, with NumPy's result type. It is exact for integers and bools, "
                "and a sum that does not fit wraps around.",
                &matmul, "x1"_a.none(), "x2"_a.none(), keywords);
}

}  // namespace viewbridge::python
