// The arrays with a row for each pair, and the kernels between those and the atoms.
#pragma once

#include "atoms.hpp"

struct PairTerms {
  using PairVectors = Kokkos::View<double* [3]>;

  /// Fills `separations`, with the vector to the first atom of each pair from the second.
  void measure(Atoms& atoms) {
    if (static_cast<int>(energies.extent(0)) != atoms.pair_count) {
      Kokkos::realloc(separations, atoms.pair_count);
      Kokkos::realloc(energies, atoms.pair_count);
      Kokkos::realloc(gradients, atoms.pair_count);
    }
    atoms.positions.sync_device();
    atoms.pairs.sync_device();
    const Vectors x = atoms.positions.view_device();
    atoms.fill_ghosts(x);
    atoms.positions.modify_device();
    const auto pairs = atoms.pairs.view_device();
    const PairVectors apart = separations;
    Kokkos::parallel_for(
        "measure pairs", Range(0, atoms.pair_count), KOKKOS_LAMBDA(int pair) {
          for (int axis = 0; axis < 3; ++axis) {
            apart(pair, axis) = x(pairs(pair)[0])[axis] - x(pairs(pair)[1])[axis];
          }
        });
  }

  /// Sets the forces from `gradients`, and gives the sum of `energies`.
  double add_up(Atoms& atoms) const {
    const Vectors forces = atoms.forces.view_device();
    const auto pairs = atoms.pairs.view_device();
    const PairVectors slopes = gradients;
    const Kokkos::View<double*> terms = energies;
    Kokkos::deep_copy(forces, Vector{});
    double total = 0;
    Kokkos::parallel_reduce(
        "add up pairs", Range(0, atoms.pair_count),
        KOKKOS_LAMBDA(int pair, double& sum) {
          for (int axis = 0; axis < 3; ++axis) {
            Kokkos::atomic_add(&forces(pairs(pair)[0])[axis], -slopes(pair, axis));
            Kokkos::atomic_add(&forces(pairs(pair)[1])[axis], slopes(pair, axis));
          }
          sum += terms(pair);
        },
        total);
    atoms.fold_ghosts(forces);
    atoms.forces.clear_sync_state();
    atoms.forces.modify_device();
    return total;
  }

  PairVectors separations{"separations", 0};
  Kokkos::View<double*> energies{"pair energies", 0};
  PairVectors gradients{"pair gradients", 0};
};
