#include "array/number.hpp"

#include <algorithm>
#include <cstring>

#include "array/dtype.hpp"

namespace viewbridge::core {
namespace {

template <class T>
T load(const void* data, std::int64_t index) {
  return static_cast<const T*>(data)[index];
}

template <class T>
Number read_real(const void* data, std::int64_t index) {
  return {static_cast<double>(load<T>(data, index))};
}

template <class T>
Number read_complex(const void* data, std::int64_t index) {
  return {load<T>(data, 2 * index), load<T>(data, (2 * index) + 1)};
}

template <int FractionBits>
Number read_half(const void* data, std::int64_t index) {
  constexpr int top = (1 << (15 - FractionBits)) - 1;
  const int bits = load<std::uint16_t>(data, index);
  const int exponent = (bits >> FractionBits) & top;
  const int fraction = bits & ((1 << FractionBits) - 1);
  double value = std::ldexp(fraction + (exponent != 0 ? 1 << FractionBits : 0),
                            std::max(exponent, 1) - (top / 2) - FractionBits);
  if (exponent == top) value = fraction != 0 ? std::nan("") : HUGE_VAL;
  return {(bits >> 15) != 0 ? -value : value};
}

/// In the order of `dtypes`.
constexpr std::array<NumberReader, dtypes.size()> readers{read_real<double>,
                                                          read_real<float>,
                                                          read_half<10>,
                                                          read_half<7>,
                                                          read_real<std::int32_t>,
                                                          read_real<std::int64_t>,
                                                          read_real<std::int16_t>,
                                                          read_real<std::int8_t>,
                                                          read_real<std::uint32_t>,
                                                          read_real<std::uint64_t>,
                                                          read_real<std::uint16_t>,
                                                          read_real<std::uint8_t>,
                                                          read_real<std::uint8_t>,
                                                          read_complex<double>,
                                                          read_complex<float>};

}  // namespace

NumberReader reader_for(vb_dtype dtype) { return readers.at(index_of(dtype)); }

Axes index_at(const vb_array& array, std::int64_t element) {
  Axes index{};
  for (int axis = array.rank - 1; axis >= 0; --axis) {
    index[axis] = element % array.extents[axis];
    element /= array.extents[axis];
  }
  return index;
}

UnwrittenMark::UnwrittenMark(vb_dtype dtype) : size(dtype.itemsize) {
  const auto repeat = [&](auto bits) {
    for (int at = 0; at < size; at += sizeof(bits)) std::memcpy(&bytes.at(at), &bits, sizeof(bits));
  };
  const int part = dtype.kind == VB_COMPLEX ? size / 2 : size;
  if (dtype.kind == VB_INT || dtype.kind == VB_UINT || dtype.kind == VB_BOOL) {
    repeat(std::uint8_t{0xA5});
  } else if (part == sizeof(double)) {
    repeat(std::uint64_t{0x7FFDA5A000000000});
  } else if (part == sizeof(float)) {
    repeat(std::uint32_t{0x7FED2D00});
  } else {
    repeat(dtype.kind == VB_BFLOAT ? std::uint16_t{0x7FED} : std::uint16_t{0x7F69});
  }
}

bool UnwrittenMark::is_at(const void* data, std::int64_t index) const {
  return std::memcmp(static_cast<const char*>(data) + (index * size), bytes.data(), size) == 0;
}

}  // namespace viewbridge::core
