// Calls an exported model with the arrays of any library.
#pragma once

#include "network/network.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// `keywords` may be null, and otherwise has inputs by name, and "out".
nb::object call_network(const network::Network& network, int threads, nb::handle arguments,
                        nb::handle keywords);

/// For tests with no GPU: the kernel that such a call would launch, if its arrays were on one.
nb::object write_network_kernel(const network::Network& network, nb::handle arguments,
                                nb::handle keywords);

}  // namespace viewbridge::python
