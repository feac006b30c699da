// The arguments of a call with a stand-in for each array, which touches no memory.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <vector>

#include "python/checks/usage.hpp"
#include "python/position.hpp"

namespace viewbridge::python {

struct Sketch {
  struct Array {
    vb_array array;
    Position position;
    bool is_out;
  };

  /// Gives the stand-in.
  nb::object add(const vb_array& array, const Position& position, bool is_out);

  /// What `function` does with each array. JAX's are immutable.
  std::vector<Usage> survey(nb::handle function, bool is_immutable) const;

  std::vector<Array> arrays;
  nb::list stand_ins;
  nb::list containers;  // the lists and dicts that hold any
  nb::list unnamed;
  nb::dict named;
};

}  // namespace viewbridge::python
