// The entries of vector/kernels.cpp, which is built for each width of vector.
#pragma once

#include "network/cpu/steps.hpp"

namespace viewbridge::network::cpu {

struct TypedKernels {
  void (*pointwise)(const PointwiseStep&, Tile);
  void (*copy)(const CopyStep&, Tile);
  void (*reduce)(const ReduceStep&, Tile);
  void (*product)(const ProductStep&, Tile);
  void (*layer)(const LayerStep&, Tile);
};

/// Gives false if a number did not fit its new type. Every NaN becomes the same NaN.
using MoveKernel = bool (*)(const Move&);

struct Kernels {
  Index vector_bytes;
  Index panel_size;
  TypedKernels by_type[3];
  MoveKernel move_reals[2][2];  // from a Type, to a Type
};

template <int vector_bytes>
const Kernels& kernels_of_width();

/// The widest that this processor has.
const Kernels& choose_kernels();

}  // namespace viewbridge::network::cpu
