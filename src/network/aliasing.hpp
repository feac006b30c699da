// Keeps an input safe from an output that shares its memory.
#pragma once

#include "network/cpu/runner.hpp"

namespace viewbridge::network {

/// Whether writing some rows of `output` may change other rows of `input`, or a part that all
/// share.
bool may_spoil(const vb_array& output, int output_axis, const vb_array& input, int input_axis);

/// Copies `array`, which has elements, into `scratch`, and makes it describe the copy.
void set_aside(vb_array& array, cpu::Scratch& scratch);

}  // namespace viewbridge::network
