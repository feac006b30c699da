// The members of life_cycle.cpp, shared among the ranks, with a restart file for any number of
// ranks.
#pragma once

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <fstream>
#include <iomanip>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

#include "model.hpp"

namespace lorenz96 {

class Ensemble {
 public:
  explicit Ensemble(bool restarts) {
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    first_ = members * rank / ranks;
    slow = Field("slow", (members * (rank + 1) / ranks) - first_, slow_count);

    std::vector<double> all(size);
    if (restarts) {
      std::ifstream file(restart_file);
      file >> step;
      for (double& value : all) file >> value;
      if (!file) throw std::runtime_error("Cannot read restart.txt. Run life_cycle physics first.");
    } else {
      std::mt19937 random(1996);  // NOLINT(bugprone-random-generator-seed): the same on each rank
      std::normal_distribution<double> normal(3, 6);
      for (double& value : all) value = normal(random);
    }
    const auto mine = Kokkos::create_mirror_view(slow);
    for (std::size_t at = 0; at < mine.size(); ++at)
      mine(at / slow_count, at % slow_count) = all[offset() + at];
    Kokkos::deep_copy(slow, mine);
  }

  /// Every rank calls these. The sum has one order, however many ranks there are.
  double energy() const {
    const std::vector<double> all = gathered();
    return std::inner_product(all.begin(), all.end(), all.begin(), 0.0) / (2 * members);
  }

  void save() const {
    const std::vector<double> all = gathered();
    if (rank != 0) return;
    std::ofstream file(restart_file);
    file << step << '\n' << std::setprecision(17);
    for (const double value : all) file << value << '\n';
    if (!file.flush()) throw std::runtime_error("Cannot write restart.txt.");
  }

  Field slow;  // this rank's members
  int step = 0;
  int rank = 0;

 private:
  static constexpr int members = 24;
  static constexpr int size = members * slow_count;
  static constexpr const char* restart_file = "restart.txt";

  std::size_t offset() const { return static_cast<std::size_t>(first_) * slow_count; }

  std::vector<double> gathered() const {
    std::vector<double> all(size);
    const auto mine = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), slow);
    for (std::size_t at = 0; at < mine.size(); ++at)
      all[offset() + at] = mine(at / slow_count, at % slow_count);
    MPI_Allreduce(MPI_IN_PLACE, all.data(), size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return all;
  }

  int first_ = 0;
};

}  // namespace lorenz96
