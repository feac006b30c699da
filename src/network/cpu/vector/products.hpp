// Matrix products. However they are blocked, each sum is one chain of fma in the order of k.
#pragma once

#include "network/cpu/vector/vectors.hpp"

namespace viewbridge::network::cpu {
namespace {

/// Two vectors of sums for each n of a panel must fit in the registers, of which there are 16
/// or 32.
#if defined(__x86_64__) && VIEWBRIDGE_VECTOR_BYTES < 64
constexpr Index panel_size = 6;
#else
constexpr Index panel_size = 12;
#endif

/// maximum(x, 0), in fewer instructions.
template <class V>
VIEWBRIDGE_MATH V rectify(V x) {
#if defined(__FMA__) && VIEWBRIDGE_VECTOR_BYTES == 32
  // The second operand wins for a NaN. GCC does not find this instruction itself.
  if constexpr (sizeof(x[0]) == 4) return _mm256_max_ps(V{}, x) + V{};
  if constexpr (sizeof(x[0]) == 8) return _mm256_max_pd(V{}, x) + V{};
#else
  return V{} > x ? V{} : x + V{};
#endif
}

template <class Real>
VIEWBRIDGE_MATH const Real* first_panel(const LayerStep& step, Index i) {
  return reinterpret_cast<const Real*>(step.panels) +
         step.matrices[i] * step.panel_count * (step.depth + 1) * panel_size;
}

/// `count` outputs from `n` on, for `vectors` vectors of rows. The tile starts at their first lane.
template <class Real, int vectors, int outputs>
VIEWBRIDGE_MATH void multiply_panel(const LayerStep& step, Tile tile, Index i, const Real* panel,
                                    Index n, Index count) {
  using V = Vector<Real>;
  constexpr Index width = vector_lanes<Real>;
  V sums[outputs][vectors];
  if (step.has_start) {
    const Real* start = element<Real>(tile, step.start.base + step.start.outer[i]);
    VIEWBRIDGE_UNROLL
    for (int j = 0; j < outputs; ++j) {
      const Real* lanes = start + step.start.inner[j < count ? n + j : n] * tile.lanes;
      VIEWBRIDGE_UNROLL
      for (int v = 0; v < vectors; ++v) sums[j][v] = load<V>(lanes + v * width);
    }
  } else {
    VIEWBRIDGE_UNROLL
    for (int j = 0; j < outputs; ++j) {
      VIEWBRIDGE_UNROLL
      for (int v = 0; v < vectors; ++v) sums[j][v] = math::splat<V>(panel[j]);
    }
  }
  const Real* left = element<Real>(tile, step.left.base + step.left.outer[i]);
  const Offset* offset = step.left.inner;
  if (step.depth < 1) __builtin_unreachable();  // the builder makes no such product
#pragma GCC unroll 4
  for (Index k = 0; k < step.depth; ++k) {
    panel += panel_size;
    const Real* lanes = left + offset[k] * tile.lanes;
    V x[vectors];
    VIEWBRIDGE_UNROLL
    for (int v = 0; v < vectors; ++v) x[v] = load<V>(lanes + v * width);
    VIEWBRIDGE_UNROLL
    for (int j = 0; j < outputs; ++j) {
      const V weight = math::splat<V>(panel[j]);
      VIEWBRIDGE_UNROLL
      for (int v = 0; v < vectors; ++v) sums[j][v] = math::fma(x[v], weight, sums[j][v]);
    }
  }
  Real* result = element<Real>(tile, step.result + i * step.width + n);
  const bool rectifies = step.rectifies;
  VIEWBRIDGE_UNROLL
  for (int j = 0; j < outputs; ++j, result += tile.lanes) {
    if (j >= count) break;
    VIEWBRIDGE_UNROLL
    for (int v = 0; v < vectors; ++v) {
      store(result + v * width, rectifies ? rectify(sums[j][v]) : sums[j][v]);
    }
  }
}

template <class Real, int vectors>
void layer_for_rows(const LayerStep& shared_step, Tile tile, Index i) {
  const LayerStep step = shared_step;  // which no store can change, so it stays in registers
  const Real* panel = first_panel<Real>(step, i);
  for (Index n = 0; n < step.width; panel += (step.depth + 1) * panel_size) {
    const Index count = next_panel(step.width - n, panel_size);
    if (count > panel_size * 2 / 3) {
      multiply_panel<Real, vectors, panel_size>(step, tile, i, panel, n, count);
    } else if (count > panel_size / 3) {
      multiply_panel<Real, vectors, panel_size * 2 / 3>(step, tile, i, panel, n, count);
    } else {
      multiply_panel<Real, vectors, panel_size / 3>(step, tile, i, panel, n, count);
    }
    n += count;
  }
}

/// With one row, the vectors lie along the panels, several of which advance together.
template <class Real>
void layer_for_one_row(const LayerStep& step, Tile tile, Index i) {
  using V = Vector<Real>;
  constexpr Index width = vector_lanes<Real>;
  constexpr int parts = (panel_size + width - 1) / width;
  constexpr int group = parts >= 4 ? 2 : parts == 3 ? 4 : 8 / parts;
  const Real* left = element<Real>(tile, step.left.base + step.left.outer[i]);
  Real* result = element<Real>(tile, step.result + i * step.width);
  for (Index first = 0, n = 0; first < step.panel_count; first += group) {
    const Real* panels[group];
    Index bounds[group + 1] = {n};
    Real staged[group][parts * width];
    for (int p = 0; p < group; ++p) {
      panels[p] = first_panel<Real>(step, i) +
                  least(first + p, step.panel_count - 1) * (step.depth + 1) * panel_size;
      bounds[p + 1] = n += next_panel(step.width - n, panel_size);
      __builtin_memcpy(staged[p], panels[p], sizeof(staged[p]));
      for (Index j = bounds[p]; step.has_start && j < n; ++j) {
        staged[p][j - bounds[p]] =
            *element<Real>(tile, step.start.base + step.start.outer[i] + step.start.inner[j]);
      }
    }
    V sums[group * parts];
    VIEWBRIDGE_UNROLL
    for (int s = 0; s < group * parts; ++s)
      sums[s] = load<V>(&staged[s / parts][s % parts * width]);
    for (Index k = 0; k < step.depth; ++k) {
      const V x = math::splat<V>(left[step.left.inner[k] * tile.lanes]);
      VIEWBRIDGE_UNROLL
      for (int s = 0; s < group * parts; ++s) {
        const Real* weights = panels[s / parts] + (k + 1) * panel_size + s % parts * width;
        sums[s] = math::fma(x, load<V>(weights), sums[s]);
      }
    }
    VIEWBRIDGE_UNROLL
    for (int s = 0; s < group * parts; ++s) {
      store(&staged[s / parts][s % parts * width], step.rectifies ? rectify(sums[s]) : sums[s]);
    }
    for (int p = 0; p < group; ++p) {
      for (Index j = bounds[p]; j < bounds[p + 1]; ++j)
        result[j * tile.lanes] = staged[p][j - bounds[p]];
    }
  }
}

template <class Real>
VIEWBRIDGE_MATH Tile from_lane(Tile tile, Index lane) {
  return {tile.memory + lane * sizeof(Real), tile.lanes};
}

template <class Real>
void run_layer(const LayerStep& step, Tile tile) {
  constexpr Index width = vector_lanes<Real>;
  const Index share = tile.lanes >= 2 * width ? 2 * width : tile.lanes == width ? width : 1;
  const auto multiply = share == 2 * width ? layer_for_rows<Real, 2>
                        : share == width   ? layer_for_rows<Real, 1>
                                           : layer_for_one_row<Real>;
  for (Index i = 0; i < step.outer; ++i) {
    for (Index lane = 0; lane < tile.lanes; lane += share)
      multiply(step, from_lane<Real>(tile, lane), i);
  }
}

/// For the lanes that one `V` holds.
template <class Real, class V>
void multiply_values(const ProductStep& step, Tile tile, Index i) {
  constexpr int outputs = 8;
  const Real* left = element<Real>(tile, step.left.base + step.left.outer[i]);
  const Real* right = element<Real>(tile, step.right.base + step.right.outer[i]);
  const Real* start = element<Real>(tile, step.start.base + step.start.outer[i]);
  for (Index n = 0; n < step.width; n += outputs) {
    V sums[outputs];
    const Real* columns[outputs];
    VIEWBRIDGE_UNROLL
    for (int j = 0; j < outputs; ++j) {
      const Index column = least(n + j, step.width - 1);
      sums[j] = load<V>(start + step.start.inner[column] * tile.lanes);
      columns[j] = right + step.columns[column] * tile.lanes;
    }
    for (Index k = 0; k < step.depth; ++k) {
      const V x = load<V>(left + step.left.inner[k] * tile.lanes);
      const Index offset = step.right.inner[k] * tile.lanes;
      VIEWBRIDGE_UNROLL
      for (int j = 0; j < outputs; ++j)
        sums[j] = math::fma(x, load<V>(columns[j] + offset), sums[j]);
    }
    VIEWBRIDGE_UNROLL
    for (int j = 0; j < outputs; ++j) {
      if (n + j < step.width)
        store(element<Real>(tile, step.result + i * step.width + n + j), sums[j]);
    }
  }
}

template <class Real>
void run_product(const ProductStep& step, Tile tile) {
  const bool has_vectors = tile.lanes >= vector_lanes<Real>;
  const auto multiply =
      has_vectors ? multiply_values<Real, Vector<Real>> : multiply_values<Real, Real>;
  for (Index i = 0; i < step.outer; ++i) {
    for (Index lane = 0; lane < tile.lanes; lane += has_vectors ? vector_lanes<Real> : 1) {
      multiply(step, from_lane<Real>(tile, lane), i);
    }
  }
}

}  // namespace
}  // namespace viewbridge::network::cpu
