// Melts a Lennard-Jones crystal with the forces of any pair style, and checks the result.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "neighbours.hpp"

constexpr double time_step = 0.002;
constexpr int steps_per_list = 10;  // no atom crosses half the skin in that time

/// A face-centred crystal of `cells` cubed cells, hot enough to melt.
inline Atoms make_crystal(int cells, double density) {
  const double spacing = std::cbrt(4 / density);
  Atoms atoms;
  atoms.side = cells * spacing;
  atoms.local_count = 4 * cells * cells * cells;
  atoms.velocities = Vectors("velocities", atoms.local_count);
  const auto velocities = Kokkos::create_mirror_view(atoms.velocities);
  std::vector<Vector> positions(atoms.local_count);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): each run is the same
  std::uniform_real_distribution<double> uniform(-1, 1);
  for (int atom = 0; atom < atoms.local_count; ++atom) {
    for (int axis = 0, cell = atom / 4; axis < 3; ++axis, cell /= cells) {
      const bool is_centred = atom % 4 != 3 && atom % 4 != axis;
      positions[atom][axis] = spacing * ((cell % cells) + (is_centred ? 0.75 : 0.25));
      velocities(atom)[axis] = 2.5 * uniform(random);
    }
  }
  store(atoms.positions, positions);
  Kokkos::deep_copy(atoms.velocities, velocities);
  return atoms;
}

/// Relative to the largest force, against a plain sum over the nearest images. That uses neither
/// the ghosts nor the pairs, and takes a sample of a large system.
inline double force_error(Atoms& atoms) {
  atoms.positions.sync_host();
  atoms.forces.sync_host();
  const auto x = atoms.positions.view_host();
  double error = 0;
  double largest = 0;
  const int stride = atoms.local_count <= 512 ? 1 : atoms.local_count / 64;
  for (int atom = 0; atom < atoms.local_count; atom += stride) {
    Vector force{};
    for (int other = 0; other < atoms.local_count; ++other) {
      Vector apart{};
      for (int axis = 0; axis < 3; ++axis) {
        apart[axis] = std::remainder(x(atom)[axis] - x(other)[axis], atoms.side);
      }
      const double squared = squared_distance(apart, {});
      if (other == atom || squared > cutoff * cutoff) continue;
      const double power = std::pow(squared, -3);
      for (int axis = 0; axis < 3; ++axis) {
        force[axis] += 24 * power * ((2 * power) - 1) / squared * apart[axis];
      }
    }
    error = std::max(error, squared_distance(force, atoms.forces.view_host()(atom)));
    largest = std::max(largest, squared_distance(force, {}));
  }
  return std::sqrt(error / largest);
}

inline double resident_megabytes() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() / (1 << 20);
}

struct Settings {
  Atoms atoms;
  int steps;
};

/// From the `count` numbers that end a command. `usage` is what comes before them.
inline Settings read_settings(int count, char** numbers, const std::string& usage) {
  const auto number = [&](int index, double otherwise) {
    return index < count ? std::strtod(numbers[index], nullptr) : otherwise;
  };
  constexpr bool on_host = std::is_same_v<Vectors::memory_space, Kokkos::HostSpace>;
  const double cells = number(0, on_host ? 10 : 40);
  const double steps = number(1, 40);
  const double density = number(2, 0.8442);
  if (count < 0 || count > 3 ||
      !(cells >= 1 && cells <= 200 && steps >= 1 && steps <= 1e9 && density >= 0.01 &&
        density <= 1.2)) {
    throw std::invalid_argument("usage: " + usage + " [CELLS [STEPS [DENSITY]]]");
  }
  const Atoms atoms = make_crystal(static_cast<int>(cells), density);
  if (atoms.side < 2 * cutoff) throw std::invalid_argument("The box is too small for the cutoff.");
  return {atoms, static_cast<int>(steps)};
}

/// Prints its checks, and gives the seconds that a step took.
template <class Style>
double melt(Atoms& atoms, Style& pair_style, int steps) {
  find_neighbours(atoms);
  pair_style.run(atoms);  // the first call allocates
  double potential = pair_style.run(atoms);
  const double initial = potential + atoms.push(0, 0);

  double drift = 0;
  double settled = 0;
  double listing_seconds = 0;
  int moves = 0;
  const Kokkos::Timer timer;
  for (int step = 1; step <= steps; ++step) {
    atoms.push(time_step / 2, time_step);
    if (step % steps_per_list == 0) {
      const auto room = [&] { return atoms.positions.extent(0) + atoms.pairs.extent(0); };
      const auto before = room();
      const Kokkos::Timer listing;
      find_neighbours(atoms);
      listing_seconds += listing.seconds();
      moves += room() != before ? 1 : 0;
    }
    potential = pair_style.run(atoms);
    drift = std::max(drift, std::abs(potential + atoms.push(time_step / 2, 0) - initial));
    if (step == 1 + (steps / 10)) settled = resident_megabytes();
  }
  // The simple neighbour search would flatter the bridge's share.
  const double step_seconds = (timer.seconds() - listing_seconds) / steps;

  std::printf("atoms: %d\n", atoms.local_count);
  std::printf("times the arrays grew: %d\n", moves);
  std::printf("memory growth, MB: %.2f\n", resident_megabytes() - settled);
  std::printf("force error against C++: %.2e\n", force_error(atoms));
  std::printf("potential energy an atom: %.10f\n", potential / atoms.local_count);
  std::printf("energy drift an atom: %.2e\n", drift / atoms.local_count);
  std::printf("step, us: %.1f\n", step_seconds * 1e6);
  return step_seconds;
}
