// Checks a call's arrays against the signature.
#pragma once

#include "network/cpu/transfer.hpp"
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

void require_count(const char* role, const std::vector<Parameter>& parameters, std::size_t count);

/// `input.array` may point into `input`.
void read_input(const Parameter& parameter, const vb_array& given, Input& input);

/// `wanted` has the rank and the extents.
void check_output(const Parameter& parameter, const vb_array& wanted, const vb_array& given);

/// Refuses two outputs that are the same array.
void require_apart(const vb_array& output, const vb_array& other);

}  // namespace viewbridge::network
