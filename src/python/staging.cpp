#include "python/staging.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <utility>

#include "core/array.hpp"
#include "core/assignment.hpp"
#include "core/copy.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/overlap.hpp"
#include "python/checks/mistakes.hpp"
#include "python/new_view.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/values.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// 0 for an argument that a dict leaves out.
long precision_at(nb::handle precision, const Position& position, std::size_t shift) {
  const auto descend = [&](nb::handle key) {
    if (precision && key && PyDict_Check(precision.ptr())) {
      precision = PyDict_GetItem(precision.ptr(), key.ptr());
    }
  };
  if (PyDict_Check(precision.ptr())) {
    descend(position.keyword ? position.keyword : nb::int_(position.index + shift));
    for (const nb::object& key : position.outer) descend(key);
    descend(position.entry);
  }
  return precision && PyLong_Check(precision.ptr()) ? PyLong_AsLong(precision.ptr()) : 0;
}

/// The buffer in one place of the list. It is replaced if Python or another call still holds it.
nb::object buffer_for(nb::handle buffers, std::size_t index, const core::Place& place,
                      std::int64_t bytes) {
  auto list = nb::borrow<nb::list>(buffers);
  while (list.size() <= index) list.append(nb::none());
  const nb::handle stored = PyList_GET_ITEM(list.ptr(), index);
  if (!stored.is_none()) {
    const vb_array& array = array_of(stored);
    if (array.extents[0] < bytes) {
      bytes += bytes / 4;  // an array that has grown will grow again
    } else if (Py_REFCNT(stored.ptr()) == 1 && array.space == place.space &&
               array.device == place.device) {
      return nb::borrow(stored);
    }
  }
  nb::object buffer = new_view(core::describe_shape({VB_UINT, 1}, 1, &bytes), place,
                               nb::str("viewbridge::staging"), core::Contents::undefined);
  list[index] = buffer;
  return buffer;
}

vb_array in_buffer(vb_array pattern, nb::handle buffer) {
  pattern.data = array_of(buffer).data;
  pattern.allocation = nullptr;
  pattern.owner = buffer.ptr();
  return pattern;
}

void transfer(core::CastBatch& casts, const vb_array& destination, const vb_array& source,
              const core::CastOptions& options) {
  const CopyEvent event(destination, source);
  if (core::same_dtype(destination.dtype, source.dtype)) return core::assign({destination, source});
  casts.add(destination, source, options);
  if (event.is_heard()) casts.flush();  // a tool times each copy by itself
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
    throw core::Refusal("it may share elements with " + other->name() + ", and " +
                        (are_writable ? "both are writable, so they cannot be copied. Pass one "
                                        "with viewbridge::in, or leave dtype= out."
                                      : std::string("so ") + mistakes::loses_digits));
  }
}

/// For a copy of the original's own type, which no kernel merges.
void take_news_on_host(const PassedArray& argument) {
  const auto on_host = [&](const vb_array& array) {
    core::Allocation copy = core::allocate(argument.seen, core::host_place, "viewbridge::staging");
    core::copy(copy.array, array);
    return copy;
  };
  const core::Allocation seen = on_host(argument.seen);
  const core::Allocation now = on_host(argument.original);
  const core::Allocation before = on_host(in_buffer(argument.seen, argument.reference));
  const std::size_t size = seen.array.dtype.itemsize;
  for (std::size_t at = 0; at < core::bytes_in(seen.array); at += size) {
    const char* element = static_cast<const char*>(now.array.data) + at;
    if (std::memcmp(element, static_cast<const char*>(before.array.data) + at, size) == 0) continue;
    std::memcpy(static_cast<char*>(seen.array.data) + at, element, size);
  }
  core::copy(argument.seen, seen.array);
}

bool has_repeats(const vb_array& array) {
  return std::count(array.strides, array.strides + array.rank, 0) != 0;
}

}  // namespace

bool needs_own_copy(const Convention& convention, const Usage& usage, const vb_array& array,
                    bool keeps_result) {
  const bool is_kept = usage.is_kept || (usage.is_returned && keeps_result);
  if (convention.library == Library::jax) return is_kept;
  // A tensor that is kept on purpose has to go on showing the View.
  if (convention.library != Library::torch || is_kept || usage.has_alias || has_repeats(array)) {
    return false;
  }
  const bool stays_in_graph =
      usage.feeds_kept || usage.outlived || (usage.feeds_result && keeps_result);
  return (convention.grad && stays_in_graph) || (usage.resizes && !core::is_compact(array));
}

vb_dtype staged_dtype(const Convention& convention, const Position& position, std::size_t shift,
                      vb_dtype given) {
  const int has = core::precision_of(given);
  if (convention.precision == nullptr || has == 0) return given;
  const long wants = precision_at(convention.precision, position, shift);
  if (wants == 0 || wants == has) return given;
  const vb_dtype wanted{given.kind, static_cast<std::uint16_t>(given.itemsize / has * wants)};
  if (core::can_cast(wanted, given)) return wanted;
  throw core::Refusal(std::string("dtype= converts between single and double precision, got ") +
                      core::info(given).name + ". Leave it out, and cast inside the function.");
}

void stage_last(std::vector<PassedArray>& arguments, const Convention& convention, vb_dtype dtype,
                core::OverflowAlarms& alarms, core::CastBatch& casts) {
  PassedArray& argument = arguments.back();
  const vb_array& original = argument.original;
  const bool narrows = dtype.itemsize < original.dtype.itemsize;
  if (narrows && argument.is_writable && argument.usage.updates) {
    throw core::Refusal(mistakes::loses_digits);
  }
  require_no_rival(arguments, narrows);
  if (argument.is_writable) require_assignable(original);
  vb_array pattern = convention.library == Library::jax ? core::packed(original, VB_LAYOUT_RIGHT)
                                                        : copy_pattern(original);
  pattern.dtype = dtype;
  argument.buffer = buffer_for(convention.buffers, 2 * argument.number, core::place_of(original),
                               static_cast<std::int64_t>(core::bytes_in(pattern)));
  argument.seen = in_buffer(pattern, argument.buffer);
  if (!core::same_dtype(dtype, original.dtype)) {
    argument.alarm = alarms.for_array(original, argument.number);
  }
  // What an output held before may be anything.
  const Usage& usage = argument.usage;
  const bool checks = !usage.is_out && (usage.reads || !usage.is_filled);
  transfer(casts, argument.seen, original,
           {core::Written::all, checks, checks ? argument.alarm : nullptr});
}

void write_back(const std::vector<PassedArray>& arguments, bool is_final) {
  for_each_copy(arguments, [&](const PassedArray& argument, core::CastBatch& casts) {
    if (!argument.is_writable || argument.is_returned) return;
    // An output that is filled must not depend on what it held before.
    const bool is_whole = is_final && argument.usage.is_out && argument.usage.is_filled;
    transfer(casts, argument.original, argument.seen,
             {is_whole ? core::Written::all : core::Written::changes, true, argument.alarm});
  });
}

void note_originals(std::vector<PassedArray>& arguments, const Convention& convention) {
  for (PassedArray& argument : arguments) {
    if (!argument.buffer) continue;
    argument.reference =
        buffer_for(convention.buffers, (2 * argument.number) + 1, core::place_of(argument.seen),
                   static_cast<std::int64_t>(core::bytes_in(argument.seen)));
  }
  for_each_copy(arguments, [](const PassedArray& argument, core::CastBatch& casts) {
    transfer(casts, in_buffer(argument.seen, argument.reference), argument.original, {});
  });
}

void refresh_copies(std::vector<PassedArray>& arguments) {
  for_each_copy(arguments, [](const PassedArray& argument, core::CastBatch& casts) {
    const bool has_own_type = core::same_dtype(argument.seen.dtype, argument.original.dtype);
    if (has_own_type && argument.is_writable) return take_news_on_host(argument);
    transfer(casts, argument.seen, argument.original,
             {core::Written::news, false, nullptr, array_of(argument.reference).data});
  });
  for (PassedArray& argument : arguments) argument.reference.reset();
}

}  // namespace viewbridge::python
