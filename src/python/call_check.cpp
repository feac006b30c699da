#include "python/call_check.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <thread>
#include <utility>

#include "core/array.hpp"
#include "core/blocking.hpp"
#include "core/cast.hpp"
#include "core/copy.hpp"
#include "core/errors.hpp"
#include "core/overlap.hpp"
#include "python/import_array.hpp"
#include "python/new_view.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

nb::object snapshot(const vb_array& array) {
  nb::object view = new_view(core::packed(array, VB_LAYOUT_RIGHT), core::host_place,
                             nb::str("viewbridge::check"), core::Contents::undefined);
  core::copy(array_of(view), array);
  return view;
}

std::string_view bytes_of(nb::handle snapshot) {
  return {static_cast<const char*>(array_of(snapshot).data), core::bytes_in(array_of(snapshot))};
}

/// The bits of the real number at `index`, moved up so that its sign is the highest.
std::uint64_t number_at(nb::handle snapshot, std::size_t index) {
  const std::size_t size = core::precision_of(array_of(snapshot).dtype);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes_of(snapshot).data() + (index * size), size);
  return size != 0 ? bits << (64 - (8 * size)) : 0;
}

std::size_t number_count(nb::handle snapshot) {
  const int size = core::precision_of(array_of(snapshot).dtype);
  return size != 0 ? bytes_of(snapshot).size() / size : 0;
}

bool is_finite(nb::handle snapshot, std::size_t index) {
  const vb_dtype dtype = array_of(snapshot).dtype;
  const int size = core::precision_of(dtype);
  int exponent_bits = size == sizeof(double) ? 11 : 8;
  if (dtype.kind == VB_FLOAT && size == 2) exponent_bits = 5;
  return (~(number_at(snapshot, index) << 1U) >> (64 - exponent_bits)) != 0;
}

constexpr std::uint64_t negative_zero = std::uint64_t{1} << 63U;

/// Gives each zero that has the bits `from` the other sign.
void flip_zeros(nb::handle snapshot, std::uint64_t from) {
  const std::size_t size = core::precision_of(array_of(snapshot).dtype);
  auto* bytes = static_cast<unsigned char*>(array_of(snapshot).data);
  for (std::size_t index = 0; index < number_count(snapshot); ++index) {
    if (number_at(snapshot, index) == from) bytes[((index + 1) * size) - 1] ^= 0x80U;
  }
}

std::string index_text(const vb_array& array, std::int64_t element) {
  core::Axes index{};
  for (int axis = array.rank - 1; axis >= 0; --axis) {
    index[axis] = element % array.extents[axis];
    element /= array.extents[axis];
  }
  return core::tuple_text(index.data(), array.rank);
}

/// A value that was already there is the host's own affair.
void require_finite(const vb_array& array, nb::handle before) {
  if (core::precision_of(array.dtype) == 0) return;
  const nb::object after = snapshot(array);
  for (std::size_t index = 0; index < number_count(after); ++index) {
    if (is_finite(after, index) || !is_finite(before, index)) continue;
    const auto element =
        static_cast<std::int64_t>(index / (array.dtype.kind == VB_COMPLEX ? 2 : 1));
    throw core::Refusal("the function wrote NaN or infinity, first at " +
                        index_text(array, element) + ". Check the model and its inputs.");
  }
}

/// The host knows what it does with an array that it asked for.
bool is_part_of(nb::handle result, const vb_array& array) {
  if (PyTuple_Check(result.ptr()) || PyList_Check(result.ptr())) {
    const nb::tuple items(result);
    PyObject** first = PySequence_Fast_ITEMS(items.ptr());
    return std::any_of(first, first + items.size(),
                       [&](nb::handle item) { return is_part_of(item, array); });
  }
  try {
    return is_array(result) && core::may_overlap(import_array(result).array, array);
  } catch (const core::Refusal&) {
    return false;
  }
}

/// Garbage may hold it, and JAX lets go of memory from its own threads.
bool stays_held(nb::handle token) {
  constexpr int tries = 5;
  for (int attempt = 0; attempt < tries && Py_REFCNT(token.ptr()) > 1; ++attempt) {
    core::run_unlocked(
        [&] { std::this_thread::sleep_for(std::chrono::milliseconds(attempt * 10)); });
    nb::module_::import_("gc").attr("collect")();
  }
  return Py_REFCNT(token.ptr()) > 1;
}

}  // namespace

/// A later argument may have been refused, so that the function never ran.
CallCheck::~CallCheck() {
  const nb::error_scope pending;
  try {
    for (std::size_t index = 0; index < watches_.size() && !has_compared_; ++index) {
      if (!watches_[index].is_probed) continue;
      flip_zeros(watches_[index].before, negative_zero);
      core::copy(arguments_[index].seen, array_of(watches_[index].before));
    }
  } catch (const std::exception&) {
    return;  // the values are the same either way
  }
}

void CallCheck::watch_entry(nb::handle container, nb::handle entry) {
  watches_.back().container = nb::borrow(container);
  watches_.back().entry = entry;
}

void CallCheck::watch_last() {
  PassedArray& argument = arguments_.back();
  Watch& watch = watches_.emplace_back();
  watch.before = snapshot(argument.seen);
  if (is_borrowed(argument.seen)) {
    watch.token = nb::list();
    argument.seen.owner = watch.token.ptr();
  }
  // Zeros written over zeros would not show. Over negative zeros they do, and no value differs.
  watch.is_probed = argument.is_out && argument.is_writable && number_count(watch.before) != 0 &&
                    bytes_of(watch.before).find_first_not_of('\0') == std::string_view::npos &&
                    std::none_of(arguments_.begin(), arguments_.end() - 1, [&](const auto& other) {
                      return core::may_share_elements(other.seen, argument.seen);
                    });
  if (watch.is_probed) {
    flip_zeros(watch.before, 0);
    core::copy(argument.seen, array_of(watch.before));
  }
}

void CallCheck::compare() {
  has_compared_ = true;
  for (std::size_t index = 0; index < watches_.size(); ++index) {
    const vb_array& seen = arguments_[index].seen;
    Watch& watch = watches_[index];
    if (seen.readonly == 0 && !arguments_[index].is_out) continue;
    if (watch.container) {
      const nb::object now = nb::steal(
          PyObject_GetItem(watch.container.ptr(), arguments_[index].position.entry.ptr()));
      PyErr_Clear();  // the function may have removed it
      watch.is_rebound = now && !now.is(watch.entry);
      watch.container.reset();
    }
    const nb::object after = snapshot(seen);
    watch.is_changed = bytes_of(after) != bytes_of(watch.before);
    if (watch.is_probed) {
      flip_zeros(after, negative_zero);
      core::copy(seen, array_of(after));
    }
  }
}

bool CallCheck::has_writable_alias(const PassedArray& argument) const {
  return std::any_of(arguments_.begin(), arguments_.end(), [&](const PassedArray& other) {
    return other.is_writable && core::may_share_elements(other.seen, argument.seen);
  });
}

/// The same values may have been written again, so an unchanged array proves nothing by itself.
void CallCheck::require_written(const PassedArray& argument, const Watch& watch,
                                nb::handle function, std::size_t shift) {
  if (watch.is_changed || core::element_count(argument.seen) == 0) return;
  const Position& position = argument.position;
  const nb::object parameter =
      position.keyword ? position.keyword : nb::int_(position.index + shift);
  const std::string use = text_of(
      nb::module_::import_("viewbridge._parameter_use").attr("use_of")(function, parameter));
  const bool is_dropped = use == "dropped" || watch.is_rebound;
  if (argument.is_writable && !is_dropped && (!watch.is_probed || use == "updated")) return;
  throw core::Refusal(
      "this out argument was neither written nor returned. Write x[...] = value, since x = value "
      "only rebinds the name, or return the array.");
}

void CallCheck::report(const std::string& name, nb::handle function, std::size_t shift,
                       nb::handle result) const {
  for (std::size_t index = 0; index < watches_.size(); ++index) {
    const PassedArray& argument = arguments_[index];
    const Watch& watch = watches_[index];
    const auto where = [&] { return name + ", " + argument.name(); };
    core::in_operation(where, [&] {
      if (argument.seen.readonly != 0 && watch.is_changed && !has_writable_alias(argument)) {
        throw core::Refusal(
            "this read-only argument changed during the call. Work on a copy of "
            "it, or pass it writable.");
      }
      if (argument.is_out && !argument.has_result)
        require_written(argument, watch, function, shift);
      if (argument.original.readonly == 0) require_finite(argument.original, watch.before);
      if (watch.token && !(result && is_part_of(result, argument.seen)) &&
          stays_held(watch.token)) {
        throw core::Refusal(
            "the function kept this unmanaged View, whose memory nothing keeps "
            "alive. Keep a copy of it, or pass a View that has an owner.");
      }
    });
  }
}

void add_call_check(nb::module_& module) {
  const char* const setting = std::getenv("VIEWBRIDGE_CHECK");
  checks_calls = setting != nullptr && *setting != '\0' && std::string_view(setting) != "0";
  module.def("check_calls", [](bool checks) { return std::exchange(checks_calls, checks); });
}

}  // namespace viewbridge::python
