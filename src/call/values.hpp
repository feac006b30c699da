// Whether a value is as a host wants it, for a result or a routine's parameter.
#pragma once

#include <viewbridge/abi.h>

#include <optional>
#include <string>

namespace viewbridge::call {

/// Refuses an argument that is not. For a number, gives it in the type that is wanted.
vb_scalar convert(const vb_argument& argument, const vb_wanted& wanted);

/// "a real number" or "an integer from 0 to 255", for messages.
std::string describe(const vb_wanted& wanted);

/// As a number, the one element of an array that the host can read.
vb_scalar only_element(const vb_array& array);

/// An array of rank 0 over the value inside `scalar`, at its full width.
vb_array as_array(const vb_scalar& scalar);
/// An array or a number, as an array.
std::optional<vb_array> numbers_in(const vb_argument& value);

}  // namespace viewbridge::call
