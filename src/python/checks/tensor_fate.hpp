// What became of a tensor during a call. PyTorch lets a function reshape it or point it elsewhere.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>

namespace viewbridge::python {

enum class Fate : std::uint8_t {
  same,
  rearranged,  // each element is where it was, as after t_() or unsqueeze_(0)
  moved,       // to other memory, with its shape and type
  replaced,    // by something else, in other memory
  resized,     // over its own memory, and possibly over what lies between its elements
};

Fate fate_of(const vb_array& given, const vb_array& now);

}  // namespace viewbridge::python
