// Python functions on Views. It reaches the library through Python, so it needs only libpython.
// Recorded, Shadow, Guard, and the MPI, pybind11, nanobind and pykokkos adapters have headers of
// their own.
#pragma once

#include <Python.h>

#include <viewbridge/core/model.hpp>
#include <viewbridge/core/step.hpp>
#include <viewbridge/kokkos/views.hpp>
#include <viewbridge/python/conversion.hpp>
#include <viewbridge/python/function.hpp>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/python/object.hpp>
#include <viewbridge/python/session.hpp>
