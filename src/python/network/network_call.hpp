// Calls an exported model with the arrays of any library.
#pragma once

#include "network/network.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// `keywords` may be null, and otherwise has inputs by name, and "out".
nb::object call_network(const network::Network& network, int threads, nb::handle arguments,
                        nb::handle keywords);

}  // namespace viewbridge::python
