// All of the host's code that touches viewbridge.
#pragma once

#include <viewbridge/viewbridge.hpp>

#include "atoms.hpp"

namespace vb = viewbridge;

template <class T, int Size>
struct viewbridge::PackTraits<Row<T, Size>> {
  using scalar_type = T;
  static constexpr bool has_own_axis = true;
};

struct PairStyle {
  PairStyle(const char* model, const Atoms& atoms)
      : compute(vb::Function("potential", model)
                    .call<vb::Object>(
                        cutoff, [&atoms](const Vectors& x) { atoms.fill_ghosts(x); },
                        [&atoms](const Vectors& sums) { atoms.fold_ghosts(sums); }),
                "compute") {}

  /// Sets the forces, and gives the potential energy.
  double run(const Atoms& atoms) const {
    return compute.call<double>(
        Kokkos::DefaultExecutionSpace(), vb::in(first(atoms.positions, atoms.count())),
        vb::in(first(atoms.pairs, atoms.pair_count)), vb::out(first(atoms.forces, atoms.count())));
  }

  vb::Session python;
  vb::Function compute;
};
