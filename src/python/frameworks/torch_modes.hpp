// PyTorch's modes of the current thread.
#pragma once

namespace viewbridge::python {

/// Turns the recording of gradients on or off, and returns the previous setting.
bool exchange_grad_mode(bool enabled);

bool is_in_inference_mode();

}  // namespace viewbridge::python
