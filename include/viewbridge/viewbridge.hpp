// Everything but Recorded, Shadow, Guard, and the MPI, pybind11, nanobind and pykokkos adapters.
#pragma once

#include <viewbridge/any_view.hpp>
#include <viewbridge/conversion.hpp>
#include <viewbridge/errors.hpp>
#include <viewbridge/function.hpp>
#include <viewbridge/gil.hpp>
#include <viewbridge/intent.hpp>
#include <viewbridge/named.hpp>
#include <viewbridge/object.hpp>
#include <viewbridge/pack_traits.hpp>
#include <viewbridge/session.hpp>
