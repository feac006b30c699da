// A graph as steps for the kernels of one instruction set. It serves a tile of any width.
#pragma once

#include <list>
#include <set>
#include <variant>

#include "network/cpu/kernels.hpp"

namespace viewbridge::network::cpu {

/// Where an input or an output is in a tile, in elements.
struct Port {
  Type type;
  Shape shape;
  Index base;
  Indices strides;
};

using Step = std::variant<PointwiseStep, CopyStep, ConvertStep, ReduceStep, LookupStep, ProductStep,
                          LayerStep>;

/// Its steps point into it, so it is never copied.
struct Plan {
  const Kernels* kernels = nullptr;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<Step> steps;
  Index bytes_per_lane = 0;
  /// Of a vector of the type that has most of the work.
  Index vector_lanes = 1;
  Index operations = 0;

  std::set<std::vector<Offset>> tables;
  std::set<std::shared_ptr<const Bytes>> constants;
  std::list<Bytes> panels;
};

std::unique_ptr<const Plan> make_plan(const Graph& graph, const Kernels& kernels);

/// Gives false if a lookup in one of the first `rows` lanes had an index out of range.
bool run_steps(const Plan& plan, Tile tile, Index rows);

}  // namespace viewbridge::network::cpu
