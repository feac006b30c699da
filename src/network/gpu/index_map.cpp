#include "network/gpu/index_map.hpp"

#include <algorithm>

namespace viewbridge::network::gpu {
namespace {

bool has_period(const Table& table, std::size_t period) {
  for (std::size_t at = period; at < table.size(); ++at) {
    if (table[at] != table[at - at % period] + table[at % period]) return false;
  }
  return true;
}

void add_digit(std::vector<Digit>& digits, Digit digit) {
  const bool continues = !digits.empty() && digits.back().table.empty() && digit.table.empty() &&
                         digits.back().stride == digit.extent * digit.stride;
  if (!continues) return digits.push_back(std::move(digit));
  digits.back() = {digits.back().extent * digit.extent, digit.stride, {}};
}

/// `table` starts with zero.
void add_digits(std::vector<Digit>& digits, const Table& table) {
  const auto extent = static_cast<Index>(table.size());
  if (extent <= 1) return;
  const auto is_uneven = [&](cpu::Offset a, cpu::Offset b) { return b - a != table[1]; };
  if (std::adjacent_find(table.begin(), table.end(), is_uneven) == table.end()) {
    return add_digit(digits, {extent, table[1], {}});
  }
  for (Index period = 2; period <= extent / 2; ++period) {
    if (extent % period != 0 || !has_period(table, period)) continue;
    Table slow;
    for (Index at = 0; at < extent; at += period) slow.push_back(table[at]);
    add_digits(digits, slow);
    return add_digits(digits, Table(table.begin(), table.begin() + period));
  }
  add_digit(digits, {extent, 0, table});
}

}  // namespace

IndexMap IndexMap::of(Index base, const std::vector<Table>& tables) {
  IndexMap map{base, {}};
  for (const Table& table : tables) add_digits(map.digits, table);
  return map;
}

Index IndexMap::operator()(Index index) const {
  Index place = base;
  for (auto digit = digits.rbegin(); digit != digits.rend(); index /= digit++->extent) {
    const Index value = index % digit->extent;
    place += digit->table.empty() ? value * digit->stride : digit->table[value];
  }
  return place;
}

bool IndexMap::is_identity(Index count) const {
  if (base != 0 || digits.size() > 1) return false;
  return digits.empty() ? count == 1 : digits[0].extent == count && digits[0].stride == 1;
}

bool IndexMap::is_one_place() const {
  return std::all_of(digits.begin(), digits.end(),
                     [](const Digit& digit) { return digit.stride == 0 && digit.table.empty(); });
}

bool IndexMap::repeats_after(Index step) const {
  for (std::size_t which = digits.size(); which-- > 0 && step > 1;) {
    const Digit& digit = digits[which];
    if (step % digit.extent != 0) {
      return digit.table.empty() && (which == 0 || digit.extent % step == 0);
    }
    step /= digit.extent;
  }
  return true;
}

}  // namespace viewbridge::network::gpu
