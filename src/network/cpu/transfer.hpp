// Moves some rows between one of a call's arrays and its place in a tile.
#pragma once

#include <viewbridge/abi.h>

#include "network/cpu/plan.hpp"

namespace viewbridge::network::cpu {

/// One of a call's arrays, without its row axis, which is described by `row_stride`.
struct Field {
  void* data;
  vb_dtype dtype;
  Index row_stride;  // 0 for an input that the rows share
  Index strides[VB_MAX_RANK];
};

/// float32, float64, int32, int64 or bool.
bool can_transfer(vb_dtype dtype);

class Transfer {
 public:
  /// `field` has the shape of `port`.
  Transfer(const Kernels& kernels, const Port& port, const Field& field, bool is_input);

  /// Gives false if a number did not fit its new type. Lanes past `rows` of an input become zero.
  bool run(Tile tile, Index first_row, Index rows) const;

 private:
  struct Axis {
    Index extent;
    Index field_stride;
    Index port_stride;
  };

  MoveKernel move_;
  bool is_input_;
  std::byte* data_;
  Index itemsize_;
  Index row_stride_;
  Index base_;
  Index port_itemsize_;
  Index count_ = 1;
  int rank_ = 0;
  Axis axes_[VB_MAX_RANK];  // from the fastest in the field
};

}  // namespace viewbridge::network::cpu
