// The host's state, stored as a climate model stores it. It knows nothing of Python.
#pragma once

#include <Kokkos_Core.hpp>
#include <vector>

constexpr int levels = 72;
constexpr int tracer_count = 3;
constexpr int vapour = 0;
constexpr int cloud = 1;
constexpr double padding_mark = -999;

template <class Scalar, int Width>
struct Pack {
  Scalar lanes[Width];
};

constexpr int width = 16;
constexpr int packs = (levels + width - 1) / width;
using Reals = Pack<double, width>;

template <class Data>
using Field = Kokkos::View<Data, Kokkos::LayoutRight>;
using Range = Kokkos::RangePolicy<>;

KOKKOS_INLINE_FUNCTION double& at(Reals* column, int level) {
  return column[level / width].lanes[level % width];
}

/// One rank's columns.
struct Atmosphere {
  Atmosphere(int first, int count)
      : columns(count),
        temperature("temperature", count, packs),
        tracers("tracers", count, tracer_count, packs),
        heating("heating", count, packs),
        moistening("moistening", count, packs) {
    start(first);
  }

  /// The tracers interleave, so one of them is not contiguous.
  auto tracer(int index) const { return Kokkos::subview(tracers, Kokkos::ALL, index, Kokkos::ALL); }

  /// The values follow from a column's global index, whichever rank has it.
  void start(int first) const {
    const Atmosphere air = *this;
    Kokkos::parallel_for(
        "start", Range(0, columns), KOKKOS_LAMBDA(int column) {
          for (int level = 0; level < packs * width; ++level) {
            const bool is_real = level < levels;
            const double depth = (level + 1.0) / levels;
            const double weather = ((((first + column) * 37) + (level * 11)) % 101) / 100.0;
            at(&air.temperature(column, 0), level) =
                is_real ? 210 + (80 * depth) + (10 * weather) : padding_mark;
            for (int index = 0; index < tracer_count; ++index) {
              at(&air.tracers(column, index, 0), level) =
                  is_real ? 0.01 * depth * depth * (1 + weather) / (1 + (9 * index)) : padding_mark;
            }
            at(&air.heating(column, 0), level) = is_real ? 0 : padding_mark;
            at(&air.moistening(column, 0), level) = is_real ? 0 : padding_mark;
          }
        });
  }

  double total_heating() const {
    const int count = columns * levels;
    const Field<Reals**> field = heating;
    double total = 0;
    Kokkos::parallel_reduce(
        "heating", Range(0, count),
        KOKKOS_LAMBDA(int index, double& sum) {
          sum += at(&field(index / levels, 0), index % levels);
        },
        total);
    return total;
  }

  /// Applies the tendencies, and cools the air towards 250 K. The moist physics moves heat and
  /// makes none, so its global mean is taken out.
  void advance(double mean_heating) const {
    const int count = columns * levels;
    const Atmosphere air = *this;
    Kokkos::parallel_for(
        "advance", Range(0, count), KOKKOS_LAMBDA(int index) {
          const int column = index / levels;
          const int level = index % levels;
          double& heat = at(&air.temperature(column, 0), level);
          heat += at(&air.heating(column, 0), level) - mean_heating - (1e-3 * (heat - 250));
          at(&air.tracers(column, vapour, 0), level) += at(&air.moistening(column, 0), level);
        });
  }

  /// The lanes of padding that have lost their mark.
  int touched_padding() const {
    const Atmosphere air = *this;
    int touched = 0;
    Kokkos::parallel_reduce(
        "padding", Range(0, columns),
        KOKKOS_LAMBDA(int column, int& count) {
          Reals* const fields[] = {&air.temperature(column, 0), &air.tracers(column, vapour, 0),
                                   &air.tracers(column, cloud, 0), &air.heating(column, 0),
                                   &air.moistening(column, 0)};
          for (Reals* field : fields) {
            for (int level = levels; level < packs * width; ++level) {
              if (at(field, level) != padding_mark) ++count;
            }
          }
        },
        touched);
    return touched;
  }

  int columns;
  Field<Reals**> temperature;
  Field<Reals***> tracers;
  Field<Reals**> heating;     // K a step
  Field<Reals**> moistening;  // kg/kg a step
};

template <class View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

/// The same fields in host memory. Without a GPU they are not copied.
struct Mirror {
  explicit Mirror(const Atmosphere& air)
      : temperature(on_host(air.temperature)),
        tracers(on_host(air.tracers)),
        heating(on_host(air.heating)),
        moistening(on_host(air.moistening)) {}

  auto tracer(int index) const { return Kokkos::subview(tracers, Kokkos::ALL, index, Kokkos::ALL); }

  /// Of each column in turn: its heating, and then its moistening.
  std::vector<double> tendencies() const {
    std::vector<double> values;
    for (std::size_t column = 0; column < heating.extent(0); ++column) {
      for (Reals* field : {&heating(column, 0), &moistening(column, 0)}) {
        for (int level = 0; level < levels; ++level) values.push_back(at(field, level));
      }
    }
    return values;
  }

  template <class Data>
  using HostField = Kokkos::View<Data, Kokkos::LayoutRight, Kokkos::HostSpace>;
  HostField<Reals**> temperature;
  HostField<Reals***> tracers;
  HostField<Reals**> heating;
  HostField<Reals**> moistening;
};
