// The memory layout of Kokkos's tuning variables.
#pragma once

#include <cstddef>
#include <cstdint>

namespace viewbridge::tools {

enum class ValueType : int { real, integer, text };
enum class Candidates : int { set, range, unbounded };

using ValueText = char[64];

union Value {
  std::int64_t integer;
  double real;
  ValueText text;
};

struct ValueSet {
  std::size_t size;
  const void* values;  // of std::int64_t, double or ValueText
};

struct ValueRange {
  Value lower;
  Value upper;
  Value step;
  bool open_lower;
  bool open_upper;
};

struct VariableInfo {
  ValueType type;
  int category;
  Candidates candidates;
  union {
    ValueSet set;
    ValueRange range;
  };
  void* for_the_tool;
};

struct Variable {
  std::size_t id;
  Value value;
  const VariableInfo* info;  // null where there is no value
};

struct Goal {
  std::size_t id;
  int maximizes;
};

}  // namespace viewbridge::tools
