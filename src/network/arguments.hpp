// Checks a call's arrays against the signature.
#pragma once

#include "network/cpu/transfer.hpp"
#include "network/runnable.hpp"
#include "network/signature.hpp"

namespace viewbridge::network {

/// An input as the engine reads it. A scalar becomes an array with every extent 1.
struct Input {
  vb_array array;
  bool is_scalar;
  /// A scalar's value, in the type of its parameter.
  union {
    double real;
    Index integer;
    bool flag;
  } value;
};

/// Such as `input 2 ("humidity")`.
std::string mention(const char* role, std::size_t position, const Parameter& parameter);

/// Such as `("t", "q")`.
std::string listed(const std::vector<Parameter>& parameters);

void require_count(const char* role, const std::vector<Parameter>& parameters, std::size_t count);

/// `input.array` may point into `input`.
void read_input(const Parameter& parameter, const vb_array& given, Input& input);

/// `wanted` has the rank and the extents. It also refuses the array of an earlier output.
void check_output(const std::vector<Parameter>& parameters, Arrays outputs, std::size_t which,
                  const vb_array& wanted);

}  // namespace viewbridge::network
