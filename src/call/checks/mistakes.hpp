// The mistakes that a function can make with an argument, and what each error says.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "array/errors.hpp"

namespace viewbridge::call {

/// The call puts the names of the function and the argument in front of it.
struct Mistake : core::Refusal {
  Mistake(std::size_t array, const std::string& text, std::string array_label = "")
      : core::Refusal(text), number(array), label(std::move(array_label)) {}

  std::size_t number;
  std::optional<std::size_t> rival;  // another array, with whose name the text goes on
  std::string label;                 // where the call keeps no record that has it
};

namespace mistakes {

inline constexpr const char* wrote_read_only =
    "the function wrote to this read-only argument. Work on a copy, as in x = x - 1 for x -= 1, or "
    "pass it writable.";
inline constexpr const char* never_filled =
    "this out argument was neither written nor returned. Write x[...] = value, since x = value "
    "only rebinds the name, or return the array.";
inline constexpr const char* wrote_to_copy =
    "this out argument was neither written nor returned: the function wrote to a copy of it, as "
    "reshape and contiguous give for an array that is not row-major. Write x[...] = value, or "
    "return the array.";
inline constexpr const char* jax_never_filled =
    "this out argument was neither written nor returned. JAX cannot write in place, so return an "
    "array for it, in a call that asks for no other result.";
inline constexpr const char* loses_digits =
    "the function both reads and writes this double-precision argument, and dtype= would round it "
    "to float32 in every call. Keep it in double, as in dtype={\"t\": \"float64\", \"q\": "
    "\"float32\"}, or put the change in an out argument of its own.";
inline constexpr const char* may_lose_digits =
    "the function wrote to this double-precision argument, which it may also have read, and dtype= "
    "would round such state to float32 in every call. Pass it with viewbridge::out if it is only "
    "written, or keep it in double, as in dtype={\"t\": \"float64\", \"q\": \"float32\"}.";
inline constexpr const char* resized =
    "PyTorch resized this tensor, or gave it another type or other strides, so its values no "
    "longer are the View's. Give out= a result of the argument's own shape, or write "
    "x[...] = value.";
inline constexpr const char* kept_unmanaged =
    "the function kept this unmanaged View, whose memory nothing keeps alive. Keep a copy of it, "
    "or name an owner, as in viewbridge::to_python(view, owner).";
inline constexpr const char* jax_kept =
    "the function kept this JAX array, which must never change, but is the host's own memory. Keep "
    "jnp.array(x) instead.";

}  // namespace mistakes
}  // namespace viewbridge::call
