#include "emulator/copies.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/host_copy.hpp"
#include "array/number.hpp"
#include "array/overlap.hpp"
#include "array/ownership.hpp"
#include "array/subview.hpp"
#include "device/copies/copy.hpp"
#include "device/events.hpp"
#include "device/memory/allocation.hpp"
#include "device/order/ordering.hpp"

namespace viewbridge::emulator {
namespace {

constexpr const char* saved_label = "viewbridge::snapshot";

/// The two do not overlap.
void copy_in_team(const vb_array& destination, const vb_array& source, const Team& team) {
  if (destination.space != VB_HOST_SPACE || core::element_count(destination) <= 1 ||
      core::has_repeats(destination)) {
    return core::copy(destination, source);
  }
  const core::AxisOrder order = core::axes_by_stride(destination);
  const int slowest = *std::find_if(order.rend() - destination.rank, order.rend(),
                                    [&](int axis) { return destination.extents[axis] > 1; });
  core::order_after_queued(core::place_of(destination), core::Side::host);
  team.share(destination.extents[slowest], core::bytes_in(destination),
             [&](std::int64_t first, std::int64_t end) {
               core::copy_on_host(core::slice_of(destination, slowest, first, end - first),
                                  core::slice_of(source, slowest, first, end - first));
             });
}

bool has_same_bits(const vb_array& a, const vb_array& b) {
  const core::Buffer ours = core::snapshot_on_host(a);
  const core::Buffer theirs = core::snapshot_on_host(b);
  return std::memcmp(ours.array.data, theirs.array.data, core::bytes_in(a)) == 0;
}

/// The model, its errors and a recording know it by the original's label.
core::Buffer labelled(const core::Buffer& copy, const vb_array& original) {
  auto* box =
      new core::Boxed<std::pair<core::Kept, std::string>>(copy.keeper, core::label_of(original));
  box->label = box->value.second.c_str();
  core::Buffer buffer{copy.array, core::Kept(box)};
  buffer.array.keeper = box;
  return buffer;
}

}  // namespace

core::Buffer saved_copy(const vb_array& array, const Team& team) {
  const bool is_odd = core::has_negative_stride(array) || core::has_repeats(array);
  core::Buffer saved =
      core::take_buffer(is_odd ? core::copy_pattern(array) : core::compacted(array),
                        core::place_of(array), saved_label);
  const core::CopyEvent event(saved.array, array);
  copy_in_team(saved.array, array, team);
  return saved;
}

void restore(const vb_array& array, const vb_array& saved, const Team& team) {
  // An input on the host may be in memory that cannot be written, or that other threads are
  // reading.
  const bool is_delicate = core::host_can_read(array.space) || core::has_repeats(array);
  if (array.readonly != 0 && is_delicate && has_same_bits(array, saved)) return;
  const core::CopyEvent event(array, saved);
  copy_in_team(array, saved, team);
}

void mark_unwritten(const vb_array& array, const Team& team) {
  const core::UnwrittenMark mark(array.dtype);
  if (array.space != VB_HOST_SPACE) return core::fill(array, mark.bytes.data());
  copy_in_team(array, core::repeated(mark.bytes.data(), array), team);
}

core::Buffer gathered_rows(const vb_array& array, int axis, const std::vector<std::int64_t>& rows) {
  const core::Buffer whole = core::snapshot_on_host(array);
  const vb_array shape =
      core::slice_of(whole.array, axis, 0, static_cast<std::int64_t>(rows.size()));
  core::Buffer gathered =
      core::take_buffer(core::packed(shape, VB_LAYOUT_RIGHT), core::host_place, saved_label);
  std::int64_t next = 0;
  for (const std::int64_t row : rows)
    core::copy(core::slice_of(gathered.array, axis, next++, 1),
               core::slice_of(whole.array, axis, row, 1));
  return gathered;
}

std::vector<bool> pure_outputs(const call::Arguments& arguments) {
  struct Span {
    core::ByteRange range;
    std::size_t number;
  };
  std::vector<bool> is_pure(arguments.array_count());
  std::vector<Span> spans;
  for (std::size_t number = 0; number < is_pure.size(); ++number) {
    is_pure[number] = arguments.array(number).is_out();
    spans.push_back({core::byte_range(*arguments.array(number).array), number});
  }
  // In the order of their addresses, so that a long list of separate arrays takes linear time.
  std::sort(spans.begin(), spans.end(), [](const Span& a, const Span& b) {
    return std::less<>()(a.range.begin, b.range.begin);
  });
  for (auto first = spans.begin(); first != spans.end(); ++first) {
    const call::Node& one = arguments.array(first->number);
    const char* const end = first->range.begin + first->range.size;
    for (auto next = first + 1; next != spans.end() && std::less<>()(next->range.begin, end);
         ++next) {
      const call::Node& other = arguments.array(next->number);
      if (one.is_out() != other.is_out() && core::may_share_elements(*one.array, *other.array))
        is_pure[first->number] = is_pure[next->number] = false;
    }
  }
  return is_pure;
}

Substitution::Substitution(const call::Arguments& arguments,
                           const std::function<core::Buffer(std::size_t)>& make)
    : arguments_(arguments) {
  std::multimap<const void*, std::size_t> by_address;
  for (std::size_t number = 0; number < arguments.array_count(); ++number) {
    const vb_array& array = slot(number);
    const auto [first, end] = by_address.equal_range(array.data);
    const auto twin = std::find_if(first, end, [&](const auto& entry) {
      const vb_array& other = originals_[entry.second];
      return core::same_elements(other, array) && other.space == array.space &&
             core::same_dtype(other.dtype, array.dtype);
    });
    copies_.push_back(twin != end ? copies_[twin->second] : labelled(make(number), array));
    originals_.push_back(array);
    by_address.emplace(array.data, number);
  }
  for (std::size_t number = 0; number < originals_.size(); ++number) {
    slot(number) = copies_[number].array;
    slot(number).readonly = originals_[number].readonly;
  }
}

Substitution::~Substitution() {
  for (std::size_t number = 0; number < originals_.size(); ++number)
    slot(number) = originals_[number];
}

vb_array& Substitution::slot(std::size_t number) const {
  return *static_cast<vb_array*>(arguments_.array(number).value.value);
}

}  // namespace viewbridge::emulator
