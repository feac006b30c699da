#include "device/copies/checksum.hpp"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string_view>

#include "array/array.hpp"
#include "device/backend.hpp"
#include "device/copies/copy.hpp"
#include "device/memory/allocation.hpp"
#include "device/order/ordering.hpp"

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
  if (belongs_to_device(array.space)) {
    order_after_queued(place_of(array), Side::device);
    if (const auto found = backend_for(place_of(array)).try_checksum(array)) return *found;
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
