// Makes a batch from the shuffled rows of a buffer.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <stdexcept>

#include "python/numpy_api.hpp"
#include "python/parts.hpp"

namespace viewbridge::python {
namespace {

/// `numpy.take` waits for memory at each row. This asks for the rows ahead while it copies.
template <std::size_t KnownSize>
void gather_rows(char* to, const char* from, std::size_t given_size, const npy_intp* indices,
                 npy_intp count) {
  constexpr std::size_t line = 64;
  constexpr std::size_t bytes_ahead = 2048;
  const std::size_t size = KnownSize != 0 ? KnownSize : given_size;
  const auto ahead = static_cast<npy_intp>(std::max<std::size_t>(bytes_ahead / (size + line), 1));
  for (npy_intp at = 0; at < count; ++at, to += size) {
    const char* const later = from + (indices[std::min(at + ahead, count - 1)] * size);
    for (std::size_t offset = 0; offset < std::min(size, bytes_ahead); offset += line) {
      __builtin_prefetch(later + offset);
    }
    std::memcpy(to, from + (indices[at] * size), size);
  }
}

auto gatherer_for(std::size_t size) {
  switch (size) {
    case 4:
      return &gather_rows<4>;
    case 8:
      return &gather_rows<8>;
    case 16:
      return &gather_rows<16>;
    case 32:
      return &gather_rows<32>;
    case 64:
      return &gather_rows<64>;
    default:
      return &gather_rows<0>;
  }
}

/// As `rows.take(indices, axis=0)`, for an array of numbers.
nb::object gather(nb::handle rows, nb::handle indices) {
  const nb::object dense =
      checked(PyArray_FromAny(rows.ptr(), nullptr, 1, 0, NPY_ARRAY_IN_ARRAY, nullptr));
  const nb::object places =
      checked(PyArray_FROMANY(indices.ptr(), NPY_INTP, 1, 1, NPY_ARRAY_IN_ARRAY));
  PyArrayObject* const source = as_ndarray(dense);
  const auto* const first = static_cast<const npy_intp*>(PyArray_DATA(as_ndarray(places)));
  const npy_intp count = PyArray_SIZE(as_ndarray(places));
  const npy_intp length = PyArray_DIM(source, 0);
  if (!PyArray_ISNUMBER(source) ||
      std::any_of(first, first + count, [&](npy_intp at) { return at < 0 || at >= length; })) {
    throw std::out_of_range("gather: expected the indices of rows of numbers.");
  }
  std::array<npy_intp, NPY_MAXDIMS> shape{};
  std::copy_n(PyArray_DIMS(source), PyArray_NDIM(source), shape.begin());
  shape[0] = count;
  nb::object batch =
      checked(PyArray_SimpleNew(PyArray_NDIM(source), shape.data(), PyArray_TYPE(source)));
  if (count == 0) return batch;
  const auto size = static_cast<std::size_t>(PyArray_NBYTES(source) / length);
  gatherer_for(size)(PyArray_BYTES(as_ndarray(batch)), PyArray_BYTES(source), size, first, count);
  return batch;
}

}  // namespace

void add_gather(nb::module_& module) { module.def("gather", &gather); }

}  // namespace viewbridge::python
