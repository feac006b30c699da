// What the kernels are asked to do.
//
// A tile is some rows that go through the model together. Each element of a value is a run of one
// number for each of those rows, so a vector holds several rows and every operation is the same in
// each lane. Tables give the place of each element, which makes most reshuffling free.
#pragma once

#include "network/graph/graph.hpp"

namespace viewbridge::network::cpu {

using Offset = std::int32_t;

/// Each block of a tile's memory starts at a multiple of this for each lane, and ends with as much
/// to spare, so that a kernel may finish with a whole vector.
inline constexpr Index widest_vector = 64;

struct Tile {
  std::byte* memory;
  Index lanes;
};

/// Element (i, j) is number `base + outer[i] + inner[j]`, in the tile's memory or in a constant.
struct Access {
  enum Pattern : std::uint8_t { scattered, contiguous, one_element };

  const std::byte* constant;
  Index base;
  const Offset* outer;
  const Offset* inner;
  Pattern pattern;
};

// In these, `result` is the number of the first element of a dense block.

/// Several functions in one pass. Slots are the operands, and then the instructions' results.
struct PointwiseStep {
  static constexpr int most_operands = 10;
  static constexpr int most_instructions = 10;
  static constexpr int elements_in_registers = 4;

  struct Instruction {
    Function function;
    std::uint8_t slots[3];
  };

  Type type;
  Index outer;
  Index inner;
  int operand_count;
  int instruction_count;
  Access operands[most_operands];
  Instruction instructions[most_instructions];
  bool stays_in_registers;  // see vector/arithmetic.hpp
  Index result;
};

struct CopyStep {
  Type type;
  Index outer;
  Index inner;
  Access from;
  Access to;
};

struct ConvertStep {
  Type type;
  Type from_type;
  Index from;
  Index count;
  Index result;
};

/// Combines along `inner`.
struct ReduceStep {
  Type type;
  Function function;
  bool keeps_all;
  Index outer;
  Index inner;
  Access source;
  Index result;
};

struct LookupStep {
  Type type;
  Index outer;
  Index inner;
  Access table;
  Access indices;
  const Offset* along;
  Index extent;
  Index result;
};

/// result(i, n) = start(i, n) + the sum over k of left(i, k) * right(i, k, n)
struct ProductStep {
  Type type;
  Index outer;
  Index depth;
  Index width;
  Access left;
  Access right;
  const Offset* columns;  // of `right`, for each n
  Access start;
  Index result;
};

/// A product with constant weights. They are in panels of a few n, each of which has its biases and
/// then its weights for each k, `Kernels::panel_size` numbers at a time.
struct LayerStep {
  Type type;
  Index outer;
  Index depth;
  Index width;
  Access left;
  const std::byte* panels;
  const Offset* matrices;  // which one each i uses
  Index panel_count;       // of one matrix
  bool has_start;          // in place of the biases
  Access start;
  bool rectifies;
  Index result;
};

/// How many of the `remaining` n the next panel has. Two middling ones beat a full and a tiny one.
VIEWBRIDGE_MATH Index next_panel(Index remaining, Index panel_size) {
  const Index wanted =
      remaining > panel_size && remaining <= panel_size * 4 / 3 ? panel_size * 2 / 3 : panel_size;
  return remaining < wanted ? remaining : wanted;
}

/// A matrix of numbers to copy and cast. Strides count elements.
struct Move {
  const void* from;
  void* to;
  Index extents[2];
  Index from_strides[2];
  Index to_strides[2];
};

}  // namespace viewbridge::network::cpu
