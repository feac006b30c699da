#include <viewbridge/pybind11.hpp>

#include "bindings.hpp"

PYBIND11_MODULE(with_pybind11, scope) { bind_all<pybind11::object>(scope); }
