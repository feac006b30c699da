#include "call/values.hpp"

#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "call/arguments.hpp"

namespace viewbridge::call {
namespace {

bool is_integer(vb_dtype dtype) {
  return dtype.kind == VB_INT || dtype.kind == VB_UINT || dtype.kind == VB_BOOL;
}

std::uint64_t largest(vb_dtype dtype) {
  if (dtype.kind == VB_BOOL) return 1;
  return UINT64_MAX >> (64 - (8 * dtype.itemsize) + (dtype.kind == VB_INT ? 1 : 0));
}

std::int64_t smallest(vb_dtype dtype) {
  return dtype.kind == VB_INT ? -static_cast<std::int64_t>(largest(dtype)) - 1 : 0;
}

std::string text_of(const vb_argument& argument) {
  if (argument.kind == VB_SCALAR_ARGUMENT) {
    const auto& scalar = *static_cast<const vb_scalar*>(argument.value);
    if (scalar.dtype.kind == VB_COMPLEX) return "a complex number";
    if (scalar.dtype.kind == VB_UINT)
      return std::to_string(static_cast<std::uint64_t>(scalar.integer));
    return is_integer(scalar.dtype) ? std::to_string(scalar.integer) : std::to_string(scalar.real);
  }
  constexpr std::array names{"a Python object", "an array", "an array",      "a name",
                             "a list",          "a dict",   "a number",      "a string",
                             "a callback",      "nothing",  "a communicator"};
  return argument.kind >= 0 && argument.kind <= VB_COMMUNICATOR_ARGUMENT ? names.at(argument.kind)
                                                                         : "an unknown kind";
}

/// Whether it fits.
bool convert_number(vb_scalar& scalar, vb_dtype dtype) {
  const bool is_negative = scalar.dtype.kind == VB_INT && scalar.integer < 0;
  const auto magnitude = static_cast<std::uint64_t>(scalar.integer);
  if (is_integer(dtype)) {
    return is_integer(scalar.dtype) &&
           (is_negative ? scalar.integer >= smallest(dtype) : magnitude <= largest(dtype));
  }
  if (is_integer(scalar.dtype)) {
    scalar.real =
        is_negative ? static_cast<double>(scalar.integer) : static_cast<double>(magnitude);
  }
  if (scalar.dtype.kind != VB_COMPLEX) scalar.imaginary = 0;
  const bool is_single = dtype.itemsize == (dtype.kind == VB_COMPLEX ? 8 : 4);
  const auto overflows = [&](double part) {
    return is_single && std::isfinite(part) && std::abs(part) > FLT_MAX;
  };
  return (dtype.kind == VB_COMPLEX || scalar.dtype.kind != VB_COMPLEX) && !overflows(scalar.real) &&
         !overflows(scalar.imaginary);
}

template <class T>
T load(const vb_array& array) {
  return *static_cast<const T*>(array.data);
}

}  // namespace

std::string describe(const vb_wanted& wanted) {
  if (wanted.kind != VB_SCALAR_ARGUMENT) return text_of({wanted.kind, nullptr});
  const vb_dtype dtype = wanted.dtype;
  if (dtype.kind == VB_BOOL) return "a bool";
  if (is_integer(dtype)) {
    return "an integer from " + std::to_string(smallest(dtype)) + " to " +
           std::to_string(largest(dtype));
  }
  return dtype.kind == VB_COMPLEX ? "a complex number" : "a real number";
}

vb_scalar convert(const vb_argument& argument, const vb_wanted& wanted) {
  const std::int32_t kind = argument.kind == VB_OUT_ARGUMENT ? VB_ARRAY_ARGUMENT : argument.kind;
  vb_scalar scalar{};
  if (kind == VB_SCALAR_ARGUMENT) scalar = *static_cast<const vb_scalar*>(argument.value);
  if (kind != wanted.kind ||
      (kind == VB_SCALAR_ARGUMENT && !convert_number(scalar, wanted.dtype))) {
    const bool is_too_large = kind == wanted.kind && !is_integer(wanted.dtype) &&
                              (scalar.dtype.kind != VB_COMPLEX || wanted.dtype.kind == VB_COMPLEX);
    throw core::Refusal(
        "expected " + (is_too_large ? "a number in the range of float" : describe(wanted)) +
        ", got " + text_of(argument) + ". Give that type, or change the one that C++ asks for.");
  }
  if (kind == VB_ARRAY_ARGUMENT && wanted.requirement != nullptr) {
    vb_array array = *static_cast<const vb_array*>(argument.value);
    admit(array);
    core::require(*wanted.requirement, array.device, array);
  }
  scalar.dtype = wanted.dtype;
  return scalar;
}

vb_scalar only_element(const vb_array& array) {
  const vb_dtype dtype = array.dtype;
  if (core::element_count(array) == 1) {
    if (core::same_dtype(dtype, {VB_FLOAT, 4})) return {dtype, 0, load<float>(array), 0};
    if (core::same_dtype(dtype, {VB_FLOAT, 8})) return {dtype, 0, load<double>(array), 0};
    if (core::same_dtype(dtype, {VB_INT, 4})) return {dtype, load<std::int32_t>(array), 0, 0};
    if (core::same_dtype(dtype, {VB_INT, 8})) return {dtype, load<std::int64_t>(array), 0, 0};
    if (dtype.kind == VB_BOOL) return {dtype, load<bool>(array) ? 1 : 0, 0, 0};
  }
  throw core::Refusal(std::string("expected one number, got ") + core::info(dtype).name +
                      " of shape " + core::tuple_text(array.extents, array.rank) +
                      ". Ask for a View.");
}

vb_array as_array(const vb_scalar& scalar) {
  vb_array array{};
  array.readonly = 1;
  const bool is_whole = is_integer(scalar.dtype);
  array.dtype = {VB_FLOAT, 8};
  if (is_whole) array.dtype.kind = scalar.dtype.kind == VB_UINT ? VB_UINT : VB_INT;
  if (scalar.dtype.kind == VB_COMPLEX) array.dtype = {VB_COMPLEX, 16};
  array.data =
      const_cast<void*>(is_whole ? static_cast<const void*>(&scalar.integer) : &scalar.real);
  return array;
}

std::optional<vb_array> numbers_in(const vb_argument& value) {
  if (value.kind == VB_SCALAR_ARGUMENT)
    return as_array(*static_cast<const vb_scalar*>(value.value));
  if (value.kind != VB_ARRAY_ARGUMENT) return std::nullopt;
  vb_array array = *static_cast<const vb_array*>(value.value);
  admit(array);
  return array;
}

}  // namespace viewbridge::call
