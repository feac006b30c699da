#include "network/cpu/transfer.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <type_traits>

namespace viewbridge::network::cpu {
namespace {

/// A byte stands for a bool.
template <class From, class To>
bool move_integers(const Move& move) {
  bool fits = true;
  for (Index i = 0; i < move.extents[0]; ++i) {
    for (Index j = 0; j < move.extents[1]; ++j) {
      const From value =
          static_cast<const From*>(move.from)[i * move.from_strides[0] + j * move.from_strides[1]];
      To& target = static_cast<To*>(move.to)[i * move.to_strides[0] + j * move.to_strides[1]];
      if constexpr (sizeof(From) == 1 || sizeof(To) == 1) {
        target = value != 0 ? 1 : 0;
      } else {
        target = static_cast<To>(value);
        fits = fits && target == value;
      }
    }
  }
  return fits;
}

MoveKernel choose_move(const Kernels& kernels, Type type, vb_dtype dtype, bool is_input) {
  if (dtype.kind == VB_FLOAT) {
    const int own = static_cast<int>(type);
    const int theirs = dtype.itemsize == 4 ? 0 : 1;
    return is_input ? kernels.move_reals[theirs][own] : kernels.move_reals[own][theirs];
  }
  if (dtype.kind == VB_BOOL) {
    return is_input ? move_integers<std::uint8_t, float> : move_integers<float, std::uint8_t>;
  }
  if (dtype.itemsize == 8) return move_integers<Index, Index>;
  return is_input ? move_integers<std::int32_t, Index> : move_integers<Index, std::int32_t>;
}

}  // namespace

bool can_transfer(vb_dtype dtype) {
  return dtype.kind == VB_BOOL || ((dtype.kind == VB_FLOAT || dtype.kind == VB_INT) &&
                                   (dtype.itemsize == 4 || dtype.itemsize == 8));
}

Transfer::Transfer(const Kernels& kernels, const Port& port, const Field& field, bool is_input)
    : move_(choose_move(kernels, port.type, field.dtype, is_input)),
      is_input_(is_input),
      data_(static_cast<std::byte*>(field.data)),
      itemsize_(field.dtype.itemsize),
      row_stride_(field.row_stride),
      base_(port.base),
      port_itemsize_(size_of(port.type)) {
  axes_[0] = {1, 1, 1};
  for (std::size_t axis = port.shape.size(); axis-- > 0;) {
    const Axis next{port.shape[axis], field.strides[axis], port.strides[axis]};
    count_ *= next.extent;
    if (next.extent == 1) continue;
    Axis& last = axes_[std::max(rank_ - 1, 0)];
    if (rank_ > 0 && next.field_stride == last.extent * last.field_stride &&
        next.port_stride == last.extent * last.port_stride) {
      last.extent *= next.extent;
    } else {
      axes_[rank_++] = next;
    }
  }
  for (int axis = 1; axis < rank_; ++axis) {
    if (std::abs(axes_[axis].field_stride) < std::abs(axes_[0].field_stride))
      std::swap(axes_[axis], axes_[0]);
  }
}

bool Transfer::run(Tile tile, Index first_row, Index rows) const {
  if (count_ == 0) return true;
  const Index element_bytes = port_itemsize_ * tile.lanes;
  if (is_input_ && rows < tile.lanes)
    std::memset(tile.memory + base_ * element_bytes, 0, count_ * element_bytes);
  const Axis& line = axes_[0];
  const Index port_step = line.port_stride * tile.lanes;
  bool fits = true;
  for (Index which = 0, lines = rank_ > 1 ? count_ / line.extent : 1; which < lines; ++which) {
    Index in_field = first_row * row_stride_;
    Index in_port = base_;
    Index rest = which;
    for (int axis = 1; axis < rank_; rest /= axes_[axis++].extent) {
      in_field += rest % axes_[axis].extent * axes_[axis].field_stride;
      in_port += rest % axes_[axis].extent * axes_[axis].port_stride;
    }
    std::byte* field = data_ + in_field * itemsize_;
    std::byte* port = tile.memory + in_port * element_bytes;
    fits &= move_(is_input_ ? Move{field,
                                   port,
                                   {rows, line.extent},
                                   {row_stride_, line.field_stride},
                                   {1, port_step}}
                            : Move{port,
                                   field,
                                   {rows, line.extent},
                                   {1, port_step},
                                   {row_stride_, line.field_stride}});
  }
  return fits;
}

}  // namespace viewbridge::network::cpu
