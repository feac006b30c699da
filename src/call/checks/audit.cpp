#include "call/checks/audit.hpp"

#include <algorithm>
#include <exception>
#include <string>

#include "array/array.hpp"
#include "array/difference.hpp"
#include "array/number.hpp"
#include "array/overlap.hpp"
#include "call/checks/history.hpp"
#include "call/checks/mistakes.hpp"
#include "device/copies/cast.hpp"
#include "device/copies/checksum.hpp"

namespace viewbridge::call {

bool checks_every_call = false;

Audit::Audit(const std::vector<PassedArray>& arrays, bool probes_zeros)
    : arrays_(arrays), watches_(arrays.size()) {
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    const PassedArray& argument = arrays[number];
    Watch& watch = watches_[number];
    const bool is_input = argument.original.readonly != 0;
    if (checks_every_call && !is_input && core::precision_of(argument.original.dtype) != 0) {
      watch.before = core::row_major_on_host(argument.original);
    }
    // A write to the copy of an input harms nothing.
    if (is_input ? !argument.buffer : argument.may_be_unfilled() || argument.may_lose_digits()) {
      watch.checksum = core::checksum(argument.seen);
    }
  }
  // These come last, since a constructor that throws could not take them away.
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    Watch& watch = watches_[number];
    watch.was_probed = try_probe(arrays[number], watch.probe, probes_zeros);
  }
}

Audit::~Audit() {
  try {
    for (Watch& watch : watches_) {
      if (watch.probe.is_set()) watch.probe.remove();
    }
  } catch (const std::exception&) {
    return;  // the device has failed, and the call is reporting that
  }
}

bool Audit::try_probe(const PassedArray& argument, OutputProbe& probe, bool probes_zeros) const {
  const Usage& usage = argument.usage;
  if (!argument.may_be_unfilled()) return false;
  const bool is_unread = !usage.reads && !usage.escapes && !usage.is_returned;
  const bool wants_poison = is_unread && (usage.writes || usage.writes_copy);
  const bool wants_signs = probes_zeros && usage.escapes && !usage.writes;
  const auto is_alias = [&](const PassedArray& other) {
    return &other != &argument && core::may_share_elements(other.seen, argument.seen);
  };
  if ((!wants_poison && !wants_signs) || std::any_of(arrays_.begin(), arrays_.end(), is_alias)) {
    return false;
  }
  return wants_poison ? probe.poison(argument.seen) : probe.negate_zeros(argument.seen);
}

void Audit::compare() {
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    Watch& watch = watches_[number];
    if (watch.probe.is_set()) {
      watch.has_changed = watch.probe.remove();
    } else if (watch.checksum && !watch.has_changed) {
      watch.has_changed = watch.checksum != core::checksum(arrays_[number].seen);
    }
  }
}

void Audit::resume() {
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    Watch& watch = watches_[number];
    watch.was_probed = false;
    // A callback may be what fills an out argument.
    if (watch.checksum && !watch.has_changed && !arrays_[number].usage.is_out) {
      watch.checksum = core::checksum(arrays_[number].seen);
    }
  }
}

bool Audit::has_written_alias(std::size_t number) const {
  const PassedArray& argument = arrays_[number];
  return std::any_of(arrays_.begin(), arrays_.end(), [&](const PassedArray& other) {
    const Usage& usage = other.usage;
    return &other != &argument && other.is_writable &&
           (usage.writes || usage.writes_copy || usage.escapes || usage.may_skip) &&
           core::may_share_elements(other.seen, argument.seen);
  });
}

void Audit::require_finite() const {
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    const core::Allocation& before = watches_[number].before;
    if (before.memory == nullptr) continue;
    const core::Allocation after = core::row_major_on_host(arrays_[number].original);
    if (const auto element = core::find_non_finite(after.array, &before.array)) {
      const core::Axes index = core::index_at(after.array, *element);
      throw Mistake{number, "the function wrote NaN or infinity, first at " +
                                core::tuple_text(index.data(), after.array.rank) +
                                ". Check the model and its inputs."};
    }
  }
}

}  // namespace viewbridge::call
