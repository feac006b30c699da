// Everything but Recorded, Shadow, Guard, and the MPI, pybind11, nanobind and pykokkos adapters.
#pragma once

#include <viewbridge/core/any_view.hpp>
#include <viewbridge/python/conversion.hpp>
#include <viewbridge/core/errors.hpp>
#include <viewbridge/python/function.hpp>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/core/intent.hpp>
#include <viewbridge/core/named.hpp>
#include <viewbridge/python/object.hpp>
#include <viewbridge/pack_traits.hpp>
#include <viewbridge/python/session.hpp>
