// The arrays of a call, as the kernel's second parameter has them, and the casts to and from them.
#pragma once

namespace viewbridge::network::device {

using Flag = unsigned char;

/// Strides are in bytes, and the first is that of the rows. Axes of extent 1 have none.
template <class Stored, int axes>
struct Field {
  char* data;
  Integer strides[1 + axes];

  VIEWBRIDGE_DEVICE Stored& at(const Block& block, int row, Integer offset) const {
    const auto within = static_cast<unsigned>(lesser(row, block.rows - 1));
    char* first = data + block.first_row * strides[0] + offset;
    return *reinterpret_cast<Stored*>(first + within * strides[0]);
  }
};

/// A plain number, which travels with the launch.
template <class Stored>
struct alignas(8) Scalar {
  Stored value;

  VIEWBRIDGE_DEVICE Stored at(const Block& /*block*/, int /*row*/, Integer /*offset*/) const {
    return value;
  }
};

/// Each gives whether the number fits.
template <class Number>
VIEWBRIDGE_DEVICE bool cast(Number from, Number& to) {
  to = from;
  return true;
}

template <class From, class To>
VIEWBRIDGE_DEVICE bool cast(From from, To& to) {
  to = sizeof(From) == 1 || sizeof(To) == 1 ? static_cast<To>(from != 0) : static_cast<To>(from);
  return true;
}

VIEWBRIDGE_DEVICE bool cast(Integer from, int& to) {
  to = static_cast<int>(from);
  return to == from;
}

VIEWBRIDGE_DEVICE bool cast(double from, float& to) {
  to = static_cast<float>(from);
  return (math::abs(to) != math::infinity_of<float>()) |
         (math::abs(from) == math::infinity_of<double>());
}

/// Processors differ in the signs and payloads of their NaNs, so outputs have neither.
template <class Real>
VIEWBRIDGE_DEVICE Real with_plain_nan(Real x) {
  using Bits = math::BitsOf<Real>;
  constexpr auto quiet = static_cast<Bits>(sizeof(Real) == 4 ? 0x7FC00000 : 0x7FF8000000000000);
  return math::bit_cast<Real>(math::is_nan(x) ? quiet : math::bits_of(x));
}

VIEWBRIDGE_DEVICE int with_plain_nan(int x) { return x; }
VIEWBRIDGE_DEVICE Integer with_plain_nan(Integer x) { return x; }
VIEWBRIDGE_DEVICE Flag with_plain_nan(Flag x) { return x; }

template <class Number, int lanes, int position, class Source>
VIEWBRIDGE_DEVICE Pack<Number, lanes> load(Block& block, const Source& field, Integer offset,
                                           int row) {
  return pack_of<lanes>([&](int which) {
    Number number;
    if (!cast(field.at(block, row + which, offset), number)) block.fault = position + 1;
    return number;
  });
}

template <int position, class Stored, int axes, class Number, int lanes>
VIEWBRIDGE_DEVICE void store(Block& block, const Field<Stored, axes>& field, Integer offset,
                             int row, Pack<Number, lanes> pack) {
#pragma unroll
  for (int which = 0; which < lanes; ++which) {
    Stored stored;
    if (!cast(pack.lane[which], stored)) block.fault = position + 1;
    // The repeats of the last row have its values, so they need no branch.
    field.at(block, row + which, offset) = with_plain_nan(stored);
  }
}

}  // namespace viewbridge::network::device
