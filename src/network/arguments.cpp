#include "network/arguments.hpp"

#include <algorithm>
#include <cstring>

#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/number.hpp"
#include "array/space.hpp"
#include "network/graph/shapes.hpp"
#include "network/onnx/model.hpp"

namespace viewbridge::network {
namespace {

[[noreturn]] void refuse_shape(const Index* wanted, int rank, const vb_array& given) {
  refuse("expected the shape " + core::tuple_text(wanted, rank, true) + ", got " +
         core::tuple_text(given.extents, given.rank) + ".");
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

void read_scalar(const Parameter& parameter, const vb_array& given, Input& input) {
  const auto [kind, size] = given.dtype;
  require(core::is_supported(given.dtype) && kind != VB_COMPLEX,
          "expected a real number, got a complex one.");
  alignas(double) std::byte element[sizeof(double)]{};  // the host's need not be aligned
  std::memcpy(element, given.data, size);
  const double real = core::reader_for(given.dtype)(element, 0).real;
  Index integer = 0;
  bool is_whole = true;
  if (kind == VB_FLOAT || kind == VB_BFLOAT) {
    integer = math::to_integer(real);
    is_whole = static_cast<double>(integer) == real && real < 0x1p63;
  } else {
    std::uint64_t bits = 0;
    std::memcpy(&bits, element, size);
    const std::uint64_t sign = kind == VB_INT ? std::uint64_t{1} << (8 * size - 1) : 0;
    integer = static_cast<Index>((bits ^ sign) - sign);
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

std::string listed(const std::vector<Parameter>& parameters) {
  std::string names;
  for (const Parameter& parameter : parameters)
    names += (names.empty() ? "" : ", ") + onnx::in_quotes(parameter.name);
  return '(' + names + ')';
}

void require_count(const char* role, const std::vector<Parameter>& parameters, std::size_t count) {
  if (count == parameters.size()) return;
  refuse("expected " + std::to_string(parameters.size()) + " " + role +
         (parameters.size() == 1 ? " " : "s ") + listed(parameters) + ", got " +
         std::to_string(count) + ".");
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
    refuse_shape(parameter.shape.data(), static_cast<int>(parameter.shape.size()), given);
  }
}

void check_output(const std::vector<Parameter>& parameters, Arrays outputs, std::size_t which,
                  const vb_array& wanted) {
  const vb_array& given = outputs[which];
  const auto check = [&] {
    require_dtype(parameters[which], given.dtype);
    require(given.readonly == 0, "expected an array to write, got a read-only one.");
    if (!core::same_shape(wanted, given)) refuse_shape(wanted.extents, wanted.rank, given);
    require(!core::has_repeats(given), "expected an element for each index, got a stride of 0.");
    for (std::size_t other = 0; other < which; ++other) {
      require(outputs[other].data != given.data || core::element_count(given) == 0 ||
                  core::element_count(outputs[other]) == 0,
              "expected an array of its own, got that of an earlier output.");
    }
  };
  core::in_operation([&] { return mention("output", which, parameters[which]); }, check);
}

}  // namespace viewbridge::network
