#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace benchmark {

/// Makes that many calls.
using Run = std::function<void(long)>;

inline double seconds_for(const Run& run, long calls) {
  const auto start = std::chrono::steady_clock::now();
  run(calls);
  Kokkos::fence();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median microseconds per call of each run. They take turns, so that noise hits all alike.
inline std::vector<double> measure(const std::vector<Run>& runs) {
  constexpr int rounds = 21;
  constexpr double round_seconds = 0.02;
  std::vector<long> calls;
  for (const Run& run : runs) {
    seconds_for(run, 100);
    long count = 100;
    while (seconds_for(run, count) < round_seconds / 4) count *= 2;
    const double pace = seconds_for(run, count) / static_cast<double>(count);
    calls.push_back(static_cast<long>(round_seconds / pace) + 1);
  }
  std::vector<std::vector<double>> samples(runs.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < runs.size(); ++index) {
      samples[index].push_back(seconds_for(runs[index], calls[index]) * 1e6 /
                               static_cast<double>(calls[index]));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::sort(times.begin(), times.end());
    medians.push_back(times[rounds / 2]);
  }
  return medians;
}

}  // namespace benchmark
