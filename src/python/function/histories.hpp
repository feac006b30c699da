#pragma once

#include "call/checks/history.hpp"
#include "python/errors.hpp"

namespace viewbridge::python {

/// For a callable without `takes`. It lasts as long as the callable does.
call::History& history_of(PyObject* callable);

}  // namespace viewbridge::python
