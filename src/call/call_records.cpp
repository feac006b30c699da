#include "call/call_records.hpp"

#include <algorithm>
#include <utility>

#include "array/blocking.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "call/checks/mistakes.hpp"
#include "call/staging.hpp"
#include "device/order/ordering.hpp"

namespace viewbridge::call {

PassedArray& CallRecords::add(PassedArray argument, vb_dtype dtype, bool needs_copy) {
  PassedArray& added = arrays_.emplace_back(std::move(argument));
  if (needs_copy || !core::same_dtype(dtype, added.original.dtype)) {
    added.is_blank =
        !is_audited_ && core::belongs_to_device(added.original.space) && added.is_left_alone();
    stage_last(arrays_, is_immutable_, dtype, history_.alarms, casts_);
    if (is_immutable_) casts_.flush();  // JAX reads an array as soon as it has it
  }
  return added;
}

PassedArray* CallRecords::find(std::size_t number) {
  const auto found = std::partition_point(
      arrays_.begin(), arrays_.end(), [&](const PassedArray& one) { return one.number < number; });
  return found != arrays_.end() && found->number == number ? &*found : nullptr;
}

PassedArray* CallRecords::find(const vb_array* identity) {
  // They are nearly always asked for in order.
  for (std::size_t tried = 0; tried < arrays_.size(); ++tried) {
    if (arrays_[last_found_].identity == identity) return &arrays_[last_found_];
    last_found_ = (last_found_ + 1) % arrays_.size();
  }
  return nullptr;
}

std::unique_lock<std::recursive_mutex> CallRecords::lock() {
  std::unique_lock held(mutex_, std::try_to_lock);
  if (!held) core::run_unlocked([&] { held.lock(); });
  return held;
}

void CallRecords::require_no_overflow(bool waits) {
  const auto has_alarm = [](const PassedArray& one) { return one.alarm != nullptr; };
  const auto first = std::find_if(arrays_.begin(), arrays_.end(), has_alarm);
  if (first == arrays_.end()) return;
  if (waits) core::order_after_queued(core::place_of(first->original), core::Side::host);
  const PassedArray* overflowed = nullptr;
  for (const PassedArray& argument : arrays_) {
    if (history_.alarms.take(argument.number) != 0 && overflowed == nullptr) overflowed = &argument;
  }
  if (overflowed == nullptr) return;
  throw Mistake{overflowed->number, core::overflow_text(", in this call or an earlier one")};
}

void CallRecords::begin() {
  casts_.flush();
  require_no_overflow(is_audited_);
  if (is_audited_) audit_.emplace(arrays_, is_first_ || history_.is_suspect || checks_every_call);
  is_running_ = true;
}

void CallRecords::end() {
  const auto held = lock();
  is_running_ = false;
  if (audit_ && pauses_ == 0) audit_->compare();
}

void CallRecords::pause() {
  const auto held = lock();
  if (pauses_++ != 0 || !is_running_) return;
  had_callback_ = true;
  if (audit_) audit_->compare();
  if (is_immutable_) return;
  write_back(arrays_, false);
  note_originals(arrays_);
}

void CallRecords::resume() {
  const auto held = lock();
  if (--pauses_ != 0 || !is_running_) return;
  if (!is_immutable_) refresh_copies(arrays_);
  if (audit_) audit_->resume();
}

/// The same values may have been written again, so an unchanged array proves nothing by itself.
bool CallRecords::is_unfilled(std::size_t index) const {
  const PassedArray& argument = arrays_[index];
  const Usage& usage = argument.usage;
  if (!audit_ || !argument.may_be_unfilled() || argument.has_counted ||
      audit_->has_changed(index) || audit_->has_written_alias(index)) {
    return false;
  }
  const bool has_no_write = !usage.writes && !usage.escapes;
  if (had_callback_) return has_no_write && (usage.rebinds || usage.writes_copy);
  return has_no_write || argument.is_counted || audit_->was_probed(index);
}

void CallRecords::judge(std::size_t index) const {
  const PassedArray& argument = arrays_[index];
  const bool has_changed = audit_ && audit_->has_changed(index);
  const auto refuse = [&](const char* text) { throw Mistake{argument.number, text}; };
  if (argument.original.readonly != 0) {
    if (has_changed && !audit_->has_written_alias(index)) refuse(mistakes::wrote_read_only);
    return;
  }
  if (argument.may_lose_digits() && (has_changed || argument.has_counted)) {
    refuse(mistakes::may_lose_digits);
  }
  if (!argument.usage.is_out || argument.has_result) return;
  if (!argument.is_writable && !had_callback_ && core::element_count(argument.seen) != 0) {
    refuse(mistakes::jax_never_filled);
  }
  if (is_unfilled(index) || (argument.is_blank && !had_callback_)) {
    refuse(argument.usage.writes_copy ? mistakes::wrote_to_copy : mistakes::never_filled);
  }
}

void CallRecords::finish() {
  for (std::size_t index = 0; index < arrays_.size(); ++index) judge(index);
  write_back(arrays_, !had_callback_);
  if (audit_) require_no_overflow(true);
  if (audit_) audit_->require_finite();
}

}  // namespace viewbridge::call
