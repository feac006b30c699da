// From an event to the arguments of a Python callback, and from its result back.
#pragma once

#include <string_view>

#include "python/errors.hpp"
#include "tools/listener.hpp"

namespace viewbridge::python {

/// The module `viewbridge.tools._arguments`.
inline nb::handle argument_classes;

/// Refuses a result of the wrong type.
void call_with_event(nb::handle function, const tools::Event& event, tools::Token& token);

/// Labels are any bytes.
nb::object label_text(std::string_view label);

}  // namespace viewbridge::python
