#include "call/staging.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/overlap.hpp"
#include "call/checks/mistakes.hpp"
#include "device/copies/assignment.hpp"
#include "device/copies/copy.hpp"
#include "device/events.hpp"

namespace viewbridge::call {
namespace {

constexpr const char* staging_label = "viewbridge::staging";

void transfer(core::CastBatch& casts, const vb_array& destination, const vb_array& source,
              const core::CastOptions& options) {
  const core::CopyEvent event(destination, source);
  if (core::same_dtype(destination.dtype, source.dtype)) return core::assign({destination, source});
  casts.add(destination, source, options);
}

template <class Action>
void for_each_copy(const std::vector<PassedArray>& arguments, const Action& action) {
  core::CastBatch casts;
  for (const PassedArray& argument : arguments) {
    try {
      if (argument.buffer) action(argument, casts);
    } catch (const core::Refusal& refusal) {
      throw Mistake{argument.number, refusal.what()};
    }
  }
  casts.flush();
}

void require_no_rival(const std::vector<PassedArray>& arguments, bool narrows) {
  const PassedArray& argument = arguments.back();
  const auto is_written = [](const PassedArray& one) {
    return one.usage.is_out || (one.is_writable && one.usage.writes);
  };
  for (auto other = arguments.begin(); other + 1 != arguments.end(); ++other) {
    // Writing one of two such copies back would undo the changes to the other.
    const bool are_writable = argument.is_writable && other->is_writable;
    const bool are_state = narrows && other->is_narrowed() &&
                           ((is_written(argument) && other->usage.reads) ||
                            (is_written(*other) && argument.usage.reads));
    if ((!are_writable && !are_state) ||
        !core::may_share_elements(other->original, argument.original)) {
      continue;
    }
    Mistake mistake(argument.number,
                    are_writable
                        ? ", and both are writable, so they cannot be copied. Pass one with "
                          "viewbridge::in, or leave dtype= out."
                        : std::string(", and so ") + mistakes::loses_digits);
    mistake.rival = other->number;
    throw std::move(mistake);
  }
}

/// For a copy of the original's own type, which no kernel merges.
void take_news_on_host(const PassedArray& argument) {
  const auto on_host = [&](const vb_array& array) {
    core::Allocation copy = core::allocate(argument.seen, core::host_place, staging_label);
    core::copy(copy.array, array);
    return copy;
  };
  const core::Allocation seen = on_host(argument.seen);
  const core::Allocation now = on_host(argument.original);
  const core::Allocation before = on_host(argument.reference.array);
  const std::size_t size = seen.array.dtype.itemsize;
  for (std::size_t at = 0; at < core::bytes_in(seen.array); at += size) {
    const char* element = static_cast<const char*>(now.array.data) + at;
    if (std::memcmp(element, static_cast<const char*>(before.array.data) + at, size) == 0) continue;
    std::memcpy(static_cast<char*>(seen.array.data) + at, element, size);
  }
  core::copy(argument.seen, seen.array);
}

}  // namespace

void stage_last(std::vector<PassedArray>& arguments, bool is_row_major, vb_dtype dtype,
                core::FaultFlags& alarms, core::CastBatch& casts) {
  PassedArray& argument = arguments.back();
  const vb_array& original = argument.original;
  const bool narrows = dtype.itemsize < original.dtype.itemsize;
  if (narrows && argument.is_writable && argument.usage.updates) {
    throw core::Refusal(mistakes::loses_digits);
  }
  require_no_rival(arguments, narrows);
  if (argument.is_writable && core::has_repeats(original)) {
    throw core::Refusal(
        "a stride of 0 repeats its elements, so a copy cannot be written back. Pass it with "
        "viewbridge::in.");
  }
  vb_array pattern =
      is_row_major ? core::packed(original, VB_LAYOUT_RIGHT) : core::copy_pattern(original);
  pattern.dtype = dtype;
  core::Buffer buffer = core::take_buffer(pattern, core::place_of(original), staging_label);
  argument.seen = buffer.array;
  argument.seen.readonly = original.readonly;
  argument.buffer = std::move(buffer.keeper);
  if (!core::same_dtype(dtype, original.dtype)) {
    argument.alarm = alarms.address(core::place_of(original), argument.number);
  }
  if (argument.is_blank) return;
  const Usage& usage = argument.usage;
  const bool is_only_filled = usage.is_out && usage.is_filled && !usage.reads && !usage.escapes &&
                              !usage.converts && argument.is_writable;
  if (narrows && is_only_filled && casts.try_mark_unwritten(argument.seen)) return;
  // What an output held before may be anything.
  const bool checks = !usage.is_out && (usage.reads || !usage.is_filled);
  transfer(casts, argument.seen, original,
           {core::Written::all, checks, checks ? argument.alarm : nullptr});
}

core::FaultFlags::Describe describe_overflows(const char* name, const Arguments& arguments) {
  std::vector<std::string> mentions;
  for (std::size_t number = 0; number < arguments.array_count(); ++number) {
    mentions.push_back(", " + arguments.mention(arguments.array(number), ""));
  }
  return [function = std::string(name), mentions](std::size_t number, std::int32_t /*fault*/) {
    return function + (number < mentions.size() ? mentions[number] : "") + ": " +
           core::overflow_text(", in an earlier call on the GPU");
  };
}

void write_back(const std::vector<PassedArray>& arguments, bool is_final) {
  for_each_copy(arguments, [&](const PassedArray& argument, core::CastBatch& casts) {
    if (!argument.is_writable || argument.is_returned || argument.is_blank) return;
    // An output that is filled must not depend on what it held before.
    const bool is_whole = is_final && argument.usage.is_out && argument.usage.is_filled;
    transfer(casts, argument.original, argument.seen,
             {is_whole ? core::Written::all : core::Written::changes, true, argument.alarm});
  });
}

void note_originals(std::vector<PassedArray>& arguments) {
  for (PassedArray& argument : arguments) {
    if (!argument.buffer) continue;
    argument.reference =
        core::take_buffer(argument.seen, core::place_of(argument.seen), staging_label);
  }
  for_each_copy(arguments, [](const PassedArray& argument, core::CastBatch& casts) {
    transfer(casts, argument.reference.array, argument.original, {});
  });
}

void refresh_copies(std::vector<PassedArray>& arguments) {
  for_each_copy(arguments, [](const PassedArray& argument, core::CastBatch& casts) {
    const bool has_own_type = core::same_dtype(argument.seen.dtype, argument.original.dtype);
    if (has_own_type && argument.is_writable) return take_news_on_host(argument);
    transfer(casts, argument.seen, argument.original,
             {core::Written::news, false, nullptr, argument.reference.array.data});
  });
  for (PassedArray& argument : arguments) argument.reference = {};
}

}  // namespace viewbridge::call
