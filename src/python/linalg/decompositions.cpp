// The bindings of QR, singular values and eigenvalues.
#include <cmath>

#include "array/space.hpp"
#include "linalg/operations/operations.hpp"
#include "python/linalg/perform.hpp"
#include "python/protocols/import_array.hpp"

namespace viewbridge::python {
namespace {

using linalg::Tolerance;
using linalg::Vectors;
using nb::handle;
using nb::literals::operator""_a;

handle qr_result;
handle svd_result;
handle eig_result;
handle eigh_result;

double read_ratio(const char* operation, handle ratio) {
  double value = 0;
  if (nb::try_cast(plain_number(ratio), value) && !std::isnan(value)) return value;
  throw core::Refusal(std::string(operation) + ": expected a number as the tolerance, got " +
                      text_of(nb::repr(ratio)) + ".");
}

/// A host array of rank 0 is a number, which also suits matrices on a GPU.
bool has_many_ratios(handle given) {
  if (!is_array(given)) return PyList_Check(given.ptr()) || PyTuple_Check(given.ptr());
  if (!nb::getattr(given, "ndim", nb::none()).equal(nb::int_(0))) return true;
  return core::belongs_to_device(import_array(given).array.space);
}

nb::object qr(handle a, handle mode_name, Flag overwrite_a, handle out, Flag check) {
  const auto mode = static_cast<linalg::QrMode>(
      choose("qr", "mode", mode_name, {"reduced", "complete", "r", "raw"}));
  const bool is_named = mode == linalg::QrMode::reduced || mode == linalg::QrMode::complete;
  return perform(
      {"qr", out, check, mode == linalg::QrMode::r ? 1 : 2, is_named ? qr_result : handle()},
      {{"a", a, overwrite_a}}, [&](PythonCaller& call) { linalg::qr(call, call[0], mode); });
}

nb::object svd(handle a, Flag full_matrices, Flag compute_uv, Flag hermitian, Flag overwrite_a,
               handle out, Flag check) {
  const Vectors vectors = !compute_uv     ? Vectors::none
                          : full_matrices ? Vectors::full
                                          : Vectors::thin;
  return perform({"svd", out, check, compute_uv ? 3 : 1, compute_uv ? svd_result : handle()},
                 {{"a", a, overwrite_a}},
                 [&](PythonCaller& call) { linalg::svd(call, call[0], vectors, hermitian); });
}

nb::object svdvals(handle x, Flag overwrite_a, handle out, Flag check) {
  return perform({"svdvals", out, check}, {{"x", x, overwrite_a}},
                 [](PythonCaller& call) { linalg::svd(call, call[0], Vectors::none, false); });
}

/// An `rtol` of ... is none at all, since None has a meaning of its own.
nb::object pinv(handle a, handle rcond, Flag hermitian, handle rtol, Flag overwrite_a, handle out,
                Flag check) {
  if (!rcond.is_none() && !rtol.is(Py_Ellipsis)) {
    throw core::Refusal("pinv: `rtol` and `rcond` can't be both set. Leave one out.");
  }
  const handle given = rcond.is_none() ? rtol : rcond;
  const bool is_many = has_many_ratios(given);
  Tolerance tolerance{given.is_none() ? Tolerance::by_size : Tolerance::of_pinv, 0, std::nullopt};
  if (!is_many && !given.is_none() && !given.is(Py_Ellipsis)) {
    tolerance = {Tolerance::number, read_ratio("pinv", given), std::nullopt};
  }
  return perform({"pinv", out, check},
                 {{"a", a, overwrite_a}, {"rtol", is_many ? given : handle()}},
                 [&](PythonCaller& call) {
                   if (is_many) tolerance.ratios = call[1];
                   linalg::pinv(call, call[0], tolerance, hermitian);
                 });
}

nb::object lstsq(handle a, handle b, handle rcond, handle out, Flag check) {
  std::optional<double> ratio;
  if (!rcond.is_none()) ratio = read_ratio("lstsq", rcond);
  return perform({"lstsq", out, check, 4, {}, 1}, {{"a", a}, {"b", b}},
                 [&](PythonCaller& call) { linalg::lstsq(call, call[0], call[1], ratio); });
}

template <bool WantsVectors>
nb::object eigh(handle a, handle triangle, handle b, Flag overwrite_a, Flag overwrite_b, handle out,
                Flag check) {
  const char* name = WantsVectors ? "eigh" : "eigvalsh";
  if (is_array(triangle))
    throw core::Refusal(std::string(name) +
                        ": expected L or U as UPLO, got an array. Pass it as b=.");
  const bool is_lower = choose(name, "UPLO", triangle, {"L", "U", "l", "u"}) % 2 == 0;
  return perform({name, out, check, WantsVectors ? 2 : 1, WantsVectors ? eigh_result : handle()},
                 {{"a", a, overwrite_a}, {"b", b.is_none() ? handle() : b, overwrite_b}},
                 [&](PythonCaller& call) {
                   linalg::eigh(call, call[0], b.is_none() ? nullptr : &call[1], is_lower,
                                WantsVectors);
                 });
}

template <bool WantsVectors>
nb::object eig(handle a, Flag overwrite_a, handle out, Flag check) {
  return perform({WantsVectors ? "eig" : "eigvals", out, check, WantsVectors ? 2 : 1,
                  WantsVectors ? eig_result : handle()},
                 {{"a", a, overwrite_a}},
                 [](PythonCaller& call) { linalg::eig(call, call[0], WantsVectors); });
}

}  // namespace

void add_decompositions(nb::module_& module) {
  qr_result = named_tuple(module, "QRResult", "Q R");
  svd_result = named_tuple(module, "SVDResult", "U S Vh");
  eig_result = named_tuple(module, "EigResult", "eigenvalues eigenvectors");
  eigh_result = named_tuple(module, "EighResult", "eigenvalues eigenvectors");
  const nb::kw_only keywords;
  const auto a = "a"_a.none();
  const auto optional_b = "b"_a = nb::none();
  const auto triangle = "UPLO"_a = "L";
  const auto hermitian = "hermitian"_a = false;
  const auto rcond = "rcond"_a = nb::none();
  const auto overwrite_a = "overwrite_a"_a = false;
  const auto overwrite_b = "overwrite_b"_a = false;
  add_operation(module, "qr",
                "A `QRResult` for the modes reduced and complete, `R` alone for r, and the "
                "reflectors and their factors for raw.",
                &qr, a, "mode"_a = "reduced", keywords, overwrite_a);
  add_operation(module, "svd", "An `SVDResult`, or the singular values alone.", &svd, a,
                "full_matrices"_a = true, "compute_uv"_a = true, hermitian, keywords, overwrite_a);
  add_operation(module, "svdvals", "The singular values, from the largest.", &svdvals, "x"_a.none(),
                keywords, overwrite_a);
  add_operation(module, "pinv",
                "The pseudo-inverse. In single precision the default cutoff is `max(m, n) * eps`.",
                &pinv, a, rcond, hermitian, keywords, "rtol"_a.none() = nb::ellipsis(),
                overwrite_a);
  add_operation(module, "lstsq",
                "The least-squares solution, its residuals, the rank and the singular values. The "
                "residuals are empty unless every matrix is tall and of full rank.",
                &lstsq, a, "b"_a.none(), rcond, keywords);
  add_operation(module, "eigh",
                "The eigenvalues and vectors of a Hermitian matrix. With a positive definite `b`, "
                "they solve `a @ v = w * b @ v`.",
                &eigh<true>, a, triangle, keywords, optional_b, overwrite_a, overwrite_b);
  add_operation(module, "eigvalsh", "The eigenvalues of `eigh` alone.", &eigh<false>, a, triangle,
                keywords, optional_b, overwrite_a, overwrite_b);
  add_operation(module, "eig", "The eigenvalues and right vectors, always complex.", &eig<true>, a,
                keywords, overwrite_a);
  add_operation(module, "eigvals", "The eigenvalues, always complex.", &eig<false>, a, keywords,
                overwrite_a);
}

}  // namespace viewbridge::python
