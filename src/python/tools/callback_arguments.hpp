// From an event to the arguments of a Python callback, and from its result back.
#pragma once

#include "python/errors.hpp"
#include "tools/listener.hpp"

namespace viewbridge::python {

/// Refuses a result of the wrong type.
void call_with_event(nb::handle function, const tools::Event& event, tools::Token& token);

}  // namespace viewbridge::python
