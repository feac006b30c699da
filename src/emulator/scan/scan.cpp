#include "emulator/scan/scan.hpp"

#include <cstddef>
#include <map>

#include "array/masked_traps.hpp"
#include "array/number.hpp"
#include "array/subview.hpp"
#include "device/copies/copy.hpp"
#include "device/memory/buffer.hpp"
#include "device/order/ordering.hpp"
#include "emulator/scan/gpu_passes.hpp"
#include "emulator/scan/host_passes.hpp"

namespace viewbridge::emulator {
namespace {

/// For row-major copies on the host.
class DownloadedCheck {
 public:
  explicit DownloadedCheck(const Check& original)
      : array_(core::snapshot_on_host(original.array)),
        before_(original.before != nullptr ? core::snapshot_on_host(*original.before)
                                           : core::Buffer()),
        check{array_.array, original.row_axis, original.limits, before_ ? &before_.array : nullptr,
              original.was_marked} {}
  DownloadedCheck(const DownloadedCheck&) = delete;
  DownloadedCheck& operator=(const DownloadedCheck&) = delete;
  ~DownloadedCheck() = default;

 private:
  core::Buffer array_;
  core::Buffer before_;

 public:
  const Check check;
};

bool fails_on_host(const Check& check, std::uint8_t* bad_rows, const Team& team) {
  if (core::belongs_to_device(check.array.space))
    return scan_on_host(DownloadedCheck(check).check, bad_rows, team).has_value();
  core::order_after_queued(core::place_of(check.array), core::Side::host);
  return scan_on_host(check, bad_rows, team).has_value();
}

}  // namespace

std::vector<bool> scan(const std::vector<Check>& checks, std::vector<std::uint8_t>& bad_rows,
                       const Team& team) {
  std::vector<bool> failed(checks.size());
  std::map<std::pair<core::Vendor, std::int32_t>, std::vector<const Check*>> by_device;
  for (std::size_t at = 0; at < checks.size(); ++at) {
    const Check& check = checks[at];
    if (core::element_count(check.array) == 0) continue;
    if (has_gpu_passes(check.array)) {
      by_device[{core::vendor_of(check.array.space), check.array.device}].push_back(&check);
    } else {
      failed[at] = fails_on_host(check, bad_rows.empty() ? nullptr : bad_rows.data(), team);
    }
  }
  for (const auto& [device, group] : by_device) {
    const std::vector<bool> found = scan_on_gpu(group, bad_rows);
    for (std::size_t at = 0; at < group.size(); ++at) failed[group[at] - checks.data()] = found[at];
  }
  return failed;
}

std::optional<BadElement> find_bad_element(const Check& check, std::int64_t row) {
  Check part = check;
  vb_array before{};
  if (row != VB_ANY) {
    part.array = core::slice_of(check.array, check.row_axis, row, 1);
    if (check.before != nullptr) {
      before = core::slice_of(*check.before, check.row_axis, row, 1);
      part.before = &before;
    }
  }
  const DownloadedCheck copy(part);
  const vb_array& dense = copy.check.array;
  const std::optional<std::int64_t> element = scan_on_host(copy.check, nullptr, {});
  if (!element) return std::nullopt;
  const core::MaskedTraps masked;
  const core::Number number = core::reader_for(dense.dtype)(dense.data, *element);
  BadElement found{
      core::index_at(dense, *element), *element, number.real, number.is_finite(),
      check.was_marked && core::UnwrittenMark(dense.dtype).is_at(dense.data, *element)};
  if (row != VB_ANY) found.index[check.row_axis] = row;
  return found;
}

void copy_good_rows(const vb_array& destination, const vb_array& source, int row_axis,
                    const std::vector<std::uint8_t>& bad_rows, const Team& team) {
  if (core::element_count(destination) == 0) return;
  const bool are_together =
      source.space == destination.space && source.device == destination.device;
  if (are_together && has_gpu_passes(destination)) {
    merge_on_gpu(destination, source, row_axis, bad_rows);
  } else if (are_together && !core::belongs_to_device(destination.space)) {
    core::order_after_queued(core::place_of(destination), core::Side::host);
    merge_on_host(destination, source, row_axis, bad_rows.data(), team);
  } else {
    const core::Buffer merged = core::snapshot_on_host(destination);
    merge_on_host(merged.array, core::snapshot_on_host(source).array, row_axis, bad_rows.data(),
                  team);
    core::copy(destination, merged.array);
  }
}

}  // namespace viewbridge::emulator
