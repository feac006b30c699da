// Finds the ghosts and the pairs, on the host. The DualViews grow as their numbers do.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "atoms.hpp"

constexpr double reach = cutoff + skin;

/// Leaves the host's side newer than the device's.
template <class Dual, class Value>
void store(Dual& dual, const std::vector<Value>& values) {
  grow(dual, static_cast<int>(values.size()));
  dual.clear_sync_state();
  std::copy(values.begin(), values.end(), dual.view_host().data());
  dual.modify_host();
}

/// Wraps the atoms in `x` into the box, and appends their images.
inline std::vector<Ghost> add_ghosts(std::vector<Vector>& x, double side) {
  std::vector<Ghost> ghosts;
  const int locals = static_cast<int>(x.size());
  for (int atom = 0; atom < locals; ++atom) {
    for (int axis = 0; axis < 3; ++axis) x[atom][axis] -= side * std::floor(x[atom][axis] / side);
    for (int image = 0; image < 27; ++image) {
      const int steps[] = {(image / 9) - 1, (image / 3 % 3) - 1, (image % 3) - 1};
      Ghost ghost{atom, {}};
      Vector at{};
      bool is_near = image != 13;
      for (int axis = 0; axis < 3; ++axis) {
        ghost.shift[axis] = side * steps[axis];
        at[axis] = x[atom][axis] + ghost.shift[axis];
        is_near = is_near && at[axis] > -reach && at[axis] < side + reach;
      }
      if (!is_near) continue;
      ghosts.push_back(ghost);
      x.push_back(at);
    }
  }
  return ghosts;
}

inline double squared_distance(const Vector& a, const Vector& b) {
  return std::pow(a[0] - b[0], 2) + std::pow(a[1] - b[1], 2) + std::pow(a[2] - b[2], 2);
}

/// Each pair once: a local atom, and a neighbour that comes after it in space.
inline std::vector<Pair> find_pairs(const std::vector<Vector>& x, int locals, double side) {
  const int across = static_cast<int>(side / reach) + 4;
  const auto cell_of = [&](const Vector& at) {
    int cell = 0;
    for (int axis = 0; axis < 3; ++axis)
      cell = (cell * across) + static_cast<int>((at[axis] / reach) + 1);
    return cell;
  };
  std::vector<std::vector<int>> cells(static_cast<std::size_t>(across) * across * across);
  for (int atom = 0; atom < static_cast<int>(x.size()); ++atom)
    cells[cell_of(x[atom])].push_back(atom);

  std::vector<Pair> pairs;
  for (int atom = 0; atom < locals; ++atom) {
    const double* own = x[atom].entries;
    for (int near = 9; near < 27; ++near) {
      const int offset =
          ((((near / 9) - 1) * across + (near / 3 % 3) - 1) * across) + (near % 3) - 1;
      for (const int other : cells[cell_of(x[atom]) + offset]) {
        const double* theirs = x[other].entries;
        if (squared_distance(x[atom], x[other]) < reach * reach &&
            std::lexicographical_compare(own, own + 3, theirs, theirs + 3)) {
          pairs.push_back({{atom, other}});
        }
      }
    }
  }
  return pairs;
}

inline void find_neighbours(Atoms& atoms) {
  atoms.positions.sync_host();
  const Vector* locals = atoms.positions.view_host().data();
  std::vector<Vector> x(locals, locals + atoms.local_count);
  const std::vector<Ghost> ghosts = add_ghosts(x, atoms.side);
  const std::vector<Pair> pairs = find_pairs(x, atoms.local_count, atoms.side);
  atoms.ghost_count = static_cast<int>(ghosts.size());
  atoms.pair_count = static_cast<int>(pairs.size());
  store(atoms.positions, x);
  store(atoms.pairs, pairs);
  store(atoms.ghosts, ghosts);
  atoms.ghosts.sync_device();  // for the exchanges; the call syncs what it is given
  grow(atoms.forces, atoms.count());
}
