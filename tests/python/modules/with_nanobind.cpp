#include <viewbridge/nanobind.hpp>

#include "bindings.hpp"

NB_MODULE(with_nanobind, scope) { bind_all<nanobind::object>(scope); }
