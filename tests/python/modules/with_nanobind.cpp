#include <viewbridge/nanobind.hpp>

#include "bindings.hpp"

NB_MODULE(with_nanobind, module) { bind_all<nanobind::object>(module); }
