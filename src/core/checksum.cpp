#include "core/checksum.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string_view>

#include "core/allocation.hpp"
#include "core/array.hpp"
#include "core/copy.hpp"
#include "core/ordering.hpp"

namespace viewbridge::core {
namespace {

constexpr std::size_t largest_piece = std::size_t{16} << 20U;

std::uint64_t hash_of_compact(const vb_array& array) {
  const ByteRange range = byte_range(array);
  return std::hash<std::string_view>()({range.begin, range.size});
}

}  // namespace

std::uint64_t checksum(const vb_array& array) {
  if (element_count(array) == 0) return 0;
  if (!belongs_to_device(array.space) && is_compact(array)) {
    order_after_queued(place_of(array), Side::host);
    return hash_of_compact(array);
  }
  if (bytes_in(array) <= largest_piece) {
    const Allocation piece = allocate(compacted(array), host_place, "viewbridge::check");
    copy(piece.array, array);
    return hash_of_compact(piece.array);
  }
  const AxisOrder order = axes_by_stride(array);
  const int slowest = *std::find_if(order.rend() - array.rank, order.rend(),
                                    [&](int axis) { return array.extents[axis] > 1; });
  vb_array first = array;
  vb_array second = array;
  first.extents[slowest] /= 2;
  second.extents[slowest] -= first.extents[slowest];
  second.data = displaced(array.data, first.extents[slowest] * byte_strides(array)[slowest]);
  constexpr std::uint64_t large_odd = 0x9E3779B97F4A7C15;
  return (checksum(first) * large_odd) + checksum(second);
}

}  // namespace viewbridge::core
