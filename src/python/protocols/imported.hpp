#pragma once

#include <viewbridge/abi.h>

#include <utility>

#include "python/errors.hpp"

namespace viewbridge::python {

/// An array that one of the protocols has read. Nothing is ordered yet.
struct Imported {
  Imported(const vb_array& description, nb::object keeper)
      : array(description), owner(std::move(keeper)) {
    array.allocation = nullptr;
    array.keeper = nullptr;
    array.owner = owner.ptr();
  }

  vb_array array;
  nb::object owner;
};

}  // namespace viewbridge::python
