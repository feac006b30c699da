#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <string>
#include <vector>

namespace viewbridge::network {

struct Parameter {
  std::string name;
  vb_dtype dtype;
  /// VB_ANY for the rows, and for any other extent that is free.
  std::vector<std::int64_t> shape;
  /// -1 for an input that all the rows share, and throughout a model that runs whole.
  int row_axis;
};

struct Signature {
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
};

}  // namespace viewbridge::network
