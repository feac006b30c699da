// All of the code that touches viewbridge, in the host that has no Python.
#pragma once

#include <viewbridge/kokkos.hpp>

#include "pair_terms.hpp"

namespace vb = viewbridge;

struct ExportedPairStyle {
  /// The file gives the energy of each pair from the vector between its atoms.
  explicit ExportedPairStyle(const char* file) : energy(file), gradient(energy.adjoint()) {}

  /// Sets the forces, and gives the potential energy.
  double run(Atoms& atoms) {
    const Kokkos::DefaultExecutionSpace exec;
    terms.measure(atoms);
    energy(exec, vb::in(terms.separations), vb::out(terms.energies));
    // Each pair's energy has the weight 1 in the total.
    gradient(exec, vb::in(terms.separations), 1.0, vb::out(terms.gradients));
    return terms.add_up(atoms);
  }

  vb::Model energy;
  vb::Model gradient;
  PairTerms terms;
};
