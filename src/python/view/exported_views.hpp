// The Views that libraries hold arrays over, by address.
//
// An array that comes back to us takes its owner from here. If it were its own owner, each round
// of `state = step.call<View>(state)` would add a link to a chain that is never freed.
#pragma once

#include <viewbridge/abi.h>

namespace viewbridge::python {

/// `array` belongs to a View, which must remove it before it dies.
void add_exported(const vb_array& array);
void remove_exported(const vb_array& array);

/// An exported array that starts where `array` does and covers it, or null.
const vb_array* find_exported(const vb_array& array);

}  // namespace viewbridge::python
