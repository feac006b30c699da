// The host's atoms in a periodic box, in Lennard-Jones units. It knows nothing of Python.
//
// Each array holds the local atoms and then the ghosts, which are their images across the faces.
// In a parallel code those belong to other ranks, and the two exchanges send messages.
#pragma once

#include <Kokkos_Core.hpp>
#include <Kokkos_DualView.hpp>
#include <cstdint>

constexpr double cutoff = 2.5;
constexpr double skin = 0.3;

template <class T, int Size>
struct Row {
  KOKKOS_INLINE_FUNCTION T& operator[](int index) { return entries[index]; }
  KOKKOS_INLINE_FUNCTION T operator[](int index) const { return entries[index]; }
  T entries[Size];
};

using Vector = Row<double, 3>;
using Pair = Row<std::int64_t, 2>;
using Vectors = Kokkos::View<Vector*>;
using Range = Kokkos::RangePolicy<>;

struct Ghost {
  int owner;
  Vector shift;
};

/// Makes room for `count` entries. The address changes, and there is then room to spare.
template <class Dual>
void grow(Dual& dual, int count) {
  if (count > static_cast<int>(dual.extent(0))) dual.resize(count + (count / 64));
}

/// The entries that are in use. They share their flags with the whole.
template <class Dual>
Dual first(const Dual& dual, int count) {
  return Dual(dual, Kokkos::make_pair(0, count));
}

struct Atoms {
  /// Gives each ghost its owner's position, moved across the box.
  void fill_ghosts(const Vectors& positions) const {
    const int locals = local_count;
    const auto images = ghosts.view_device();
    Kokkos::parallel_for(
        "fill ghosts", Range(0, ghost_count), KOKKOS_LAMBDA(int index) {
          for (int axis = 0; axis < 3; ++axis) {
            positions(locals + index)[axis] =
                positions(images(index).owner)[axis] + images(index).shift[axis];
          }
        });
  }

  /// Moves what each ghost has gathered to its owner.
  void fold_ghosts(const Vectors& sums) const {
    const int locals = local_count;
    const auto images = ghosts.view_device();
    Kokkos::parallel_for(
        "fold ghosts", Range(0, ghost_count), KOKKOS_LAMBDA(int index) {
          for (int axis = 0; axis < 3; ++axis) {
            Kokkos::atomic_add(&sums(images(index).owner)[axis], sums(locals + index)[axis]);
            sums(locals + index)[axis] = 0;
          }
        });
  }

  /// Half a step for the velocities, and then `drift` for the positions. Gives the kinetic energy.
  double push(double kick, double drift) {
    positions.sync_device();
    forces.sync_device();
    const Vectors x = positions.view_device();
    const Vectors f = forces.view_device();
    const Vectors v = velocities;
    double kinetic = 0;
    Kokkos::parallel_reduce(
        "push", Range(0, local_count),
        KOKKOS_LAMBDA(int atom, double& sum) {
          for (int axis = 0; axis < 3; ++axis) {
            v(atom)[axis] += kick * f(atom)[axis];
            x(atom)[axis] += drift * v(atom)[axis];
            sum += 0.5 * v(atom)[axis] * v(atom)[axis];
          }
        },
        kinetic);
    positions.modify_device();
    return kinetic;
  }

  int count() const { return local_count + ghost_count; }

  double side = 0;
  int local_count = 0;
  int ghost_count = 0;
  int pair_count = 0;
  Kokkos::DualView<Vector*> positions{"positions", 1};
  Kokkos::DualView<Vector*> forces{"forces", 1};
  Kokkos::DualView<Ghost*> ghosts{"ghosts", 1};
  Kokkos::DualView<Pair*> pairs{"pairs", 1};
  Vectors velocities;
};
