// Everything but the pybind11, nanobind and pykokkos adapters.
#pragma once

#include <viewbridge/conversion.hpp>
#include <viewbridge/errors.hpp>
#include <viewbridge/function.hpp>
#include <viewbridge/gil.hpp>
#include <viewbridge/intent.hpp>
#include <viewbridge/object.hpp>
#include <viewbridge/session.hpp>
