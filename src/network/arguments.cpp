#include "network/arguments.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "array/dtype.hpp"
#include "array/space.hpp"
#include "network/graph/shapes.hpp"
#include "network/onnx/model.hpp"

namespace viewbridge::network {
namespace {

std::string extents_text(const Shape& shape) {
  std::string text = shape_text(shape);
  for (std::size_t at = 0; (at = text.find("-1", at)) != std::string::npos;)
    text.replace(at, 2, "*");
  return text;
}

[[noreturn]] void refuse_shape(const Shape& wanted, const vb_array& given) {
  refuse("expected the shape " + extents_text(wanted) + ", got " +
         shape_text(Shape(given.extents, given.extents + given.rank)) + ".");
}

void require_dtype(const Parameter& parameter, vb_dtype dtype) {
  if (dtype.kind == parameter.dtype.kind && cpu::can_transfer(dtype)) return;
  const char* wanted = parameter.dtype.kind == VB_FLOAT ? "float32 or float64"
                       : parameter.dtype.kind == VB_INT ? "int32 or int64"
                                                        : "bool";
  refuse(std::string("expected ") + wanted + ", got " +
         (core::is_supported(dtype) ? core::info(dtype).name : "another type") +
         ". Cast the array.");
}

template <class Number>
Number number_at(const void* data) {
  Number number;
  std::memcpy(&number, data, sizeof(number));
  return number;
}

double half_at(const void* data) {
  const auto bits = number_at<std::uint16_t>(data);
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  const double size = exponent == 31 ? (fraction == 0 ? math::infinity : math::not_a_number)
                                     : std::ldexp(fraction + (exponent == 0 ? 0 : 1024),
                                                  std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -size : size;
}

void read_scalar(const Parameter& parameter, const vb_array& given, Input& input) {
  const auto [kind, size] = given.dtype;
  require(core::is_supported(given.dtype) && kind != VB_COMPLEX,
          "expected a real number, got a complex one.");
  double real = 0;
  Index integer = 0;
  bool is_whole = true;
  if (kind == VB_FLOAT || kind == VB_BFLOAT) {
    real = kind == VB_BFLOAT
               ? math::bit_cast<float>(std::uint32_t{number_at<std::uint16_t>(given.data)} << 16)
           : size == 2 ? half_at(given.data)
           : size == 4 ? number_at<float>(given.data)
                       : number_at<double>(given.data);
    integer = math::to_integer(real);
    is_whole = static_cast<double>(integer) == real && real < 0x1p63;
  } else {
    std::uint64_t bits = 0;
    std::memcpy(&bits, given.data, size);
    const std::uint64_t sign = kind == VB_INT ? std::uint64_t{1} << (8 * size - 1) : 0;
    integer = static_cast<Index>((bits ^ sign) - sign);
    real = kind == VB_INT ? static_cast<double>(integer) : static_cast<double>(bits);
    is_whole = kind == VB_INT || integer >= 0;
  }
  input.array.data = &input.value;
  input.array.dtype = {parameter.dtype.kind, 8};
  if (parameter.dtype.kind == VB_FLOAT) {
    input.value.real = real;
  } else if (parameter.dtype.kind == VB_INT) {
    if (!is_whole) refuse("expected an integer, got " + std::to_string(real) + ".");
    input.value.integer = integer;
  } else {
    if (real != 0 && real != 1) refuse("expected true or false, got " + std::to_string(real) + ".");
    input.value.flag = real != 0;
    input.array.dtype = parameter.dtype;
  }
}

}  // namespace

std::string mention(const char* role, std::size_t position, const Parameter& parameter) {
  return role + (" " + std::to_string(position + 1)) + " (" + onnx::in_quotes(parameter.name) + ")";
}

void require_count(const char* role, const std::vector<Parameter>& parameters, std::size_t count) {
  if (count == parameters.size()) return;
  std::string names;
  for (const Parameter& parameter : parameters)
    names += (names.empty() ? "" : ", ") + onnx::in_quotes(parameter.name);
  refuse("expected " + std::to_string(parameters.size()) + " " + role +
         (parameters.size() == 1 ? " (" : "s (") + names + "), got " + std::to_string(count) + ".");
}

void read_input(const Parameter& parameter, const vb_array& given, Input& input) {
  vb_array& array = input.array;
  array = given;
  input.is_scalar = given.rank == 0;
  if (input.is_scalar) {
    if (core::host_can_read(given.space)) read_scalar(parameter, given, input);
    array.rank = static_cast<std::int32_t>(parameter.shape.size());
    std::fill_n(array.extents, array.rank, 1);
    std::fill_n(array.strides, array.rank, 0);
  }
  require_dtype(parameter, array.dtype);
  const auto fits = [](Index wanted, Index extent) { return wanted == VB_ANY || wanted == extent; };
  if (!std::equal(parameter.shape.begin(), parameter.shape.end(), array.extents,
                  array.extents + array.rank, fits)) {
    refuse_shape(parameter.shape, given);
  }
}

void check_output(const Parameter& parameter, const vb_array& wanted, const vb_array& given) {
  require_dtype(parameter, given.dtype);
  require(given.readonly == 0, "expected an array to write, got a read-only one.");
  if (!std::equal(wanted.extents, wanted.extents + wanted.rank, given.extents,
                  given.extents + given.rank)) {
    refuse_shape(Shape(wanted.extents, wanted.extents + wanted.rank), given);
  }
  if (std::count(given.extents, given.extents + given.rank, 0) != 0) return;
  for (int axis = 0; axis < given.rank; ++axis) {
    require(given.strides[axis] != 0 || given.extents[axis] == 1,
            "expected an element for each index, got a stride of 0.");
  }
}

void require_apart(const vb_array& output, const vb_array& other) {
  const auto has_elements = [](const vb_array& of) {
    return std::count(of.extents, of.extents + of.rank, 0) == 0;
  };
  require(other.data != output.data || !has_elements(output) || !has_elements(other),
          "expected an array of its own, got that of an earlier output.");
}

}  // namespace viewbridge::network
