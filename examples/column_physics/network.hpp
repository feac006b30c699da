// The network in plain C++, to check the Python one against. Its weights are random, not trained.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "atmosphere.hpp"
#include "ranks.hpp"

/// Each matrix is outputs by inputs.
using Weights = std::vector<Field<float**>>;

inline Weights make_weights(int hidden) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): every rank needs the same
  Weights weights;
  int inputs = 3 * levels;
  for (const int outputs : {hidden, hidden, hidden, 2 * levels}) {
    const auto matrix =
        Kokkos::create_mirror_view(weights.emplace_back("weights", outputs, inputs));
    std::uniform_real_distribution<float> uniform(-1, 1);
    const float scale = std::sqrt(6.0F / static_cast<float>(inputs));
    std::generate_n(matrix.data(), matrix.size(), [&] { return scale * uniform(random); });
    Kokkos::deep_copy(weights.back(), matrix);
    inputs = outputs;
  }
  return weights;
}

/// What the network should give, in the order of `Mirror::tendencies`.
inline std::vector<double> evaluate(const Weights& weights, const Mirror& air) {
  std::vector<decltype(on_host(weights[0]))> layers;
  for (const auto& matrix : weights) layers.push_back(on_host(matrix));

  std::vector<double> tendencies;
  for (std::size_t column = 0; column < air.temperature.extent(0); ++column) {
    std::vector<double> values(std::size_t{3} * levels);
    for (int level = 0; level < levels; ++level) {
      values[level] = (at(&air.temperature(column, 0), level) - 250) / 50;
      values[levels + level] = at(&air.tracers(column, vapour, 0), level) * 100;
      values[(2 * levels) + level] = at(&air.tracers(column, cloud, 0), level) * 1000;
    }
    for (const auto& layer : layers) {
      std::vector<double> next(layer.extent(0));
      for (std::size_t row = 0; row < next.size(); ++row) {
        for (std::size_t i = 0; i < values.size(); ++i) next[row] += layer(row, i) * values[i];
        next[row] = &layer != &layers.back() ? std::max(next[row], 0.0) : std::tanh(next[row]);
      }
      values = std::move(next);
    }
    for (int level = 0; level < levels; ++level) values[levels + level] *= 1e-5;
    tendencies.insert(tendencies.end(), values.begin(), values.end());
  }
  return tendencies;
}
