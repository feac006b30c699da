#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>

#include "array/array.hpp"
#include "array/ownership.hpp"
#include "call/checks/usage.hpp"
#include "device/memory/buffer.hpp"

namespace viewbridge::call {

/// An array argument that is staged, or of a call that is audited. Others need no such record.
struct PassedArray {
  const vb_array* identity;  // the caller's own description, which is only compared
  std::size_t number;        // among all the arrays of the call
  vb_array original;
  vb_array seen;  // what the function works on
  Usage usage;
  bool is_writable;          // by this function
  core::Holder holder;       // of `original`, since a callback may resize the host's View
  bool has_result = false;   // even if that is the argument itself
  bool is_returned = false;  // whether a result fills it
  bool is_counted = false;   // whether PyTorch would count each write that its code has
  bool has_counted = false;  // whether PyTorch did count one
  bool is_blank = false;     // whether its copy was left unfilled, since only a result will fill it
  core::Kept buffer{};       // behind `seen`, if that is a copy
  core::Buffer reference{};  // during a callback, what the original was staged as before it
  std::int32_t* alarm = nullptr;  // for its casts on a GPU

  bool is_narrowed() const { return seen.dtype.itemsize < original.dtype.itemsize; }

  // What the function's code leaves for the data to decide.
  bool may_be_unfilled() const {
    return usage.is_out && is_writable && !usage.is_written && !usage.may_skip &&
           core::element_count(seen) != 0;
  }
  bool is_left_alone() const {
    return may_be_unfilled() && !usage.reads && !usage.writes && !usage.writes_copy &&
           !usage.escapes && !usage.converts && !usage.is_kept && !usage.is_returned;
  }
  bool may_lose_digits() const {
    return is_narrowed() && is_writable &&
           (usage.may_update || (usage.escapes && !usage.is_out && !usage.is_filled));
  }
};

}  // namespace viewbridge::call
